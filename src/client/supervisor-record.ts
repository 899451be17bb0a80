import { join } from 'node:path';
import { readText, replaceFile } from '../platform/files.js';
import type { Paths } from '../platform/paths.js';
import { identify, processes, sameProcess } from '../platform/processes.js';
import type { ProcessStat } from '../platform/types.js';
import { attempt } from '../text/errors.js';

function file({ state }: Paths): string {
  return join(state, 'supervisor.json');
}

export function recordSupervisor(paths: Paths): void {
  attempt(() =>
    replaceFile(file(paths), JSON.stringify({ version: 1, realm: processes.realm(), ...identify(process.pid) })),
  );
}

/** The supervisor's process, for when it does not answer on its socket. */
export function recordedSupervisor(paths: Paths): ProcessStat | undefined {
  const record = attempt(
    () => JSON.parse(readText(file(paths)) ?? '') as { realm: string; pid: number; start: number } | null,
  );
  const found =
    record?.realm === processes.realm() && Number.isInteger(record.pid) ? processes.stat(record.pid) : undefined;
  return sameProcess(found, record) ? found : undefined;
}
