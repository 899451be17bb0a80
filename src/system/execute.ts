import { execFile } from 'node:child_process';
import { systemPath } from './host.js';

export interface Executed {
  /** Null if it could not start, timed out or died of a signal. */
  status: number | null;
  stdout: string;
  stderr: string;
}

/** Runs one of the system's programs with a deadline and a bare environment. Never rejects. */
export function execute(
  argv: readonly string[],
  env: Record<string, string> = {},
  timeoutMs: number = 5000,
): Promise<Executed> {
  const options = { env: { PATH: systemPath, ...env }, timeout: timeoutMs, killSignal: 'SIGKILL' as const };
  return new Promise<Executed>((resolve) => {
    execFile(argv[0] ?? '', argv.slice(1), options, (error, stdout, stderr) => {
      const status = error ? (typeof error.code === 'number' ? error.code : null) : 0;
      resolve({ status, stdout, stderr });
    });
  }).catch(() => ({ status: null, stdout: '', stderr: '' }));
}
