// Which agents still run, told from files alone. On macOS a closer look would need the package's native library.
import { uptime } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { pathsIn, readJson, statIfPresent } from '../base/store/files.js';
import { bestEffort } from '../system/errors.js';

export interface RunningAgent {
  pid: number;
  cwd?: string;
}

const pid = v.pipe(v.number(), v.integer(), v.minValue(1));
const cwd = v.optional(v.string());
/** An agent's own record of a process, or Berth's of a session. */
const RecordSchema = v.union([v.object({ pid, cwd }), v.object({ agent: v.object({ pid }), cwd })]);

/** Signal 0 only asks. Another user's process is refused, and is none of this user's agents. */
export function isRunning(candidate: number): boolean {
  return bestEffort(['ESRCH', 'EPERM'], () => process.kill(candidate, 0)) ?? false;
}

function agentIn(file: string): RunningAgent[] {
  const record = v.safeParse(RecordSchema, readJson(file));
  const bootedAt = Date.now() - uptime() * 1000;
  if (!record.success || (statIfPresent(file)?.mtimeMs ?? 0) < bootedAt) return [];
  const agent = { pid: 'pid' in record.output ? record.output.pid : record.output.agent.pid, cwd: record.output.cwd };
  return isRunning(agent.pid) ? [agent] : [];
}

/** These include agents that started after the package was removed, and so have no session. */
export function agentsInOwnRecords(folders: string[]): RunningAgent[] {
  return folders
    .flatMap(pathsIn)
    .filter((file) => file.endsWith('.json'))
    .flatMap(agentIn);
}

export function agentsInSessionRecords(state: string): RunningAgent[] {
  return pathsIn(join(state, 'sessions')).flatMap((folder) => agentIn(join(folder, 'session.json')));
}
