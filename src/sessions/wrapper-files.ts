import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { kernelValue } from '../config/memory-limit.js';
import { callEndingStatements } from '../limits/cgroup/call-ending.js';
import { ensureDirectory, readText, replaceFile } from '../platform/files.js';
import type { Paths } from '../platform/paths.js';
import { processes } from '../platform/processes.js';
import { sessionDigits } from '../platform/tag.js';
import { attempt } from '../text/errors.js';
import { shellQuote } from '../text/printable.js';
import { hasAgent } from './lifecycle.js';
import { freshnessStatement } from './live-limits.js';
import type { SessionParts } from './parts.js';
import { portStatements } from './ports/variables.js';
import type { RecordView, Session } from './session.js';
import type { Resource } from './store.js';

/**
 * These settings hold a call's current caps, so it need not wait for an answer. Waking the supervisor costs about as
 * much as a quick command does, and one that ends within this time wakes it once and not twice.
 */
const QUIET_MS = 20;

/** What the call helper reads, as native/README.md describes it. Older helpers read it too, so only add statements. */
function wrapperSettings(record: RecordView, group: string | undefined, link: string[]): string {
  const { agent, caps } = record;
  const tag = record.tagged ? sessionDigits(record.id) : '-';
  const witness = record.tagged && existsSync(`/proc/${agent.pid}`) ? `${agent.pid} ${agent.start}` : '- -';
  const port = record.ports ? portStatements(record.ports) : [];
  const statements = group ? [...link, ...callEndingStatements(group, caps.treeTasks)] : link;
  return [
    `1 ${tag} ${witness} sh ${kernelValue(caps.callMemory)} ${caps.callTasks}`,
    '',
    group ?? '',
    ...statements,
    ...port,
    '',
  ].join('\n');
}

/** `agents/PID` lets a shim find its agent's session without Node. The call helper reads it. */
export function indexAgent(state: string, pid: number, line: string): boolean {
  return !!attempt(() => {
    ensureDirectory(join(state, 'agents'));
    replaceFile(join(state, 'agents', String(pid)), `${line}\n`);
    return true;
  });
}

function unindexAgent(state: string, pid: number, id: string): void {
  const file = join(state, 'agents', String(pid));
  if (readText(file) === `${id}\n`) attempt(() => rmSync(file));
}

export function sweepAgentIndex(state: string): void {
  for (const name of attempt(() => readdirSync(join(state, 'agents'))) ?? []) {
    if (!processes.stat(Number(name))) attempt(() => rmSync(join(state, 'agents', name)));
  }
}

/** Keeps the files that wrappers and shims read in step with each record. What the disk refuses is tried again. */
export function wrapperFilesResource(
  { store, containment, state }: SessionParts,
  { socket, config }: Paths,
  extra: (session: Session) => string[],
): Resource {
  const link = [`berth_socket=${shellQuote(socket)} berth_quiet=${QUIET_MS}`];
  const writtenFor = new WeakMap<Session, { settings?: string; agent?: number }>();
  return {
    follow(session, rewrite): void {
      const { record } = session;
      const written = (rewrite ? undefined : writtenFor.get(session)) ?? {};
      writtenFor.set(session, written);
      const tagged = record.tagged && !containment.marksProcesses(record);
      const settings = wrapperSettings({ ...record, tagged }, containment.callSite(record), [
        ...link,
        freshnessStatement(record, config),
        ...extra(session),
      ]);
      if (settings !== written.settings && hasAgent(record.state)) {
        attempt(() => {
          replaceFile(join(store.ledger.directory(record.id), 'wrapper'), settings);
          written.settings = settings;
        });
      }
      const needsIndex = record.state === 'running' && written.agent !== record.agent.pid;
      if (needsIndex && indexAgent(state, record.agent.pid, record.id)) written.agent = record.agent.pid;
    },
    release({ record }): boolean {
      unindexAgent(state, record.agent.pid, record.id);
      return true;
    },
  };
}
