// What the self-test asks of its known process.

export const GROWTH_BYTES: number = 16 * 1024 ** 2;
export const WRITE_BYTES: number = 256 * 1024;
/** Enough to tell from zero where CPU time is counted in ticks of up to 16 ms. */
export const COMPUTE_MS = 70;

export type Request = 'answer' | 'grow' | 'write' | 'compute';

/** What the process knows about itself, without Berth's readings. */
export interface Answer {
  pid: number;
  ppid: number;
  port: number | undefined;
  cpuMs: number;
}
