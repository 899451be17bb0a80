import { openSync, writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Report, SessionReport } from '../base/protocol/messages/report.js';
import { BerthError, errorCode } from '../system/errors.js';
import { packagePath } from '../system/package.js';
import { say } from '../system/printable.js';

/** What the launcher itself knows, which is all there is of a session that no supervisor served. */
type Witnessed = Pick<SessionReport, 'id' | 'agent' | 'workspace' | 'startedAt' | 'endedAt' | 'status' | 'signal'>;

function open(file: string): number {
  try {
    return openSync(file, 'w');
  } catch (error) {
    throw new BerthError('unwritable', `${file} can't be written (${errorCode(error)}). Give --report another file.`);
  }
}

/** Opens the file of `--report` at once, so that a wrong path shows before the work is done. The result fills it. */
export function openReportFile(file: string): (witnessed: Witnessed) => Promise<void> {
  const fd = open(file);
  return async (witnessed): Promise<void> => {
    // The library is a bundle of its own, so that no other launch parses this code.
    const library: { report(options: { session: string }): Promise<Report> } = createRequire(import.meta.url)(
      packagePath('dist', 'index.cjs'),
    );
    const found = await library.report({ session: witnessed.id }).catch(() => undefined);
    const unknown = { ...witnessed, branch: null, calls: 0, cpuMs: 0, peakMemory: 0, actions: [] };
    const entry: SessionReport = found?.sessions[0] ?? unknown;
    const { endedAt, status, signal } = witnessed;
    try {
      writeSync(fd, `${JSON.stringify({ ...entry, endedAt: entry.endedAt ?? endedAt, status, signal })}\n`);
    } catch (error) {
      say(`${file} could not be written (${errorCode(error)}). Run \`berth report --json ${entry.id}\`.`);
    }
  };
}
