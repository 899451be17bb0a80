import { type ChildProcessByStdio, spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { packagePath } from '../../system/package.js';

/** What the Claude Agent SDK passes to its option `spawnClaudeCodeProcess`. */
export interface ClaudeCodeSpawnOptions {
  command: string;
  args: string[];
  cwd?: string;
  env: Record<string, string | undefined>;
  signal?: AbortSignal;
}

/**
 * The value for the Claude Agent SDK's option of the same name. Each query is then a session, with its calls wrapped,
 * whatever its `settingSources`. Standard error is this process's own, so that Berth's lines are seen.
 */
export function spawnClaudeCodeProcess({
  command,
  args,
  cwd,
  env,
  signal,
}: ClaudeCodeSpawnOptions): ChildProcessByStdio<Writable, Readable, null> {
  const words = [packagePath('dist', 'berth.cjs'), 'run', '--agent', 'claude', '--', command, ...args];
  return spawn(process.execPath, words, { cwd, env, signal, stdio: ['pipe', 'pipe', 'inherit'], windowsHide: true });
}
