import { spawnSync } from 'node:child_process';
import { oldestFirst } from '../../engine/table.js';
import { processes } from '../../system/processes.js';
import type { Printed, Tools } from './tools/tool.js';

/** Where the call helper puts the caller's own output and error, for a program that it consults. */
export const CALLERS_OUTPUT = 3;
export const CALLERS_ERROR = 4;

/** The helper has taken the stand-in off PATH, so a tool's name leads to the real one. */
export const realTools: Tools = {
  capture(program, args): Printed | undefined {
    // LANGUAGE sets only the language of messages. LC_ALL would also change what a pattern matches.
    const env = { ...process.env, LANGUAGE: 'C' };
    const { status, stdout, stderr } = spawnSync(program, args, { env, encoding: 'utf8', maxBuffer: 64 << 20 });
    return status === null ? undefined : { status, stdout, stderr };
  },
  show: (program, args) => spawnSync(program, args, { stdio: ['ignore', CALLERS_OUTPUT, CALLERS_ERROR] }).status ?? 1,
  standIn: [process.pid, process.ppid],
  newestOf: (pids) =>
    pids
      .flatMap((pid) => processes.stat(pid) ?? [])
      .sort(oldestFirst)
      .at(-1)?.pid,
};
