// What a test can say about its Mac. The settings are read at every call, so they can change under a running supervisor.
import { appendFileSync, readFileSync, statSync } from 'node:fs';

/**
 * A call is named by its function, as `proc_pid_rusage`, or by the question that it asks, as `KERN_PROC_ALL`,
 * `PROC_PIDFDSOCKETINFO` or `hw.tbfrequency`.
 */
export interface MacSettings {
  /** These calls fail. */
  fail?: string[];
  /** The error that they fail with. The default is EIO. */
  errno?: string;
  /** These calls block for so many milliseconds before they answer. */
  hang?: Record<string, number>;
  /** These calls give each of their figures ten times too high. */
  tenfold?: string[];
  /** A new name is a reboot. */
  boot?: string;
  /** Node is an Intel build, and runs translated. */
  rosetta?: boolean;
  /** In bytes. Without it the Mac has the memory of the machine that runs the test. */
  memory?: { total: number; free: number; fileBacked: number; compressed: number };
  pressure?: 'normal' | 'warning' | 'critical';
  /** The TCP table comes back without a row, as it does for a caller that the system does not trust. */
  withholdsTcpTable?: boolean;
  /**
   * Outside a call, `sh` and `sleep` stand for an agent and its servers, which are not Apple's programs and so show their
   * variables. The shared scenarios need this.
   */
  hidesVariablesOnlyInCalls?: boolean;
  /** Each call, and each program that Berth starts, is noted in the trace file. */
  trace?: boolean;
}

export const settingsFile = (berthHome = process.env.BERTH_HOME) => `${berthHome}.mac.json`;
export const traceFile = (berthHome = process.env.BERTH_HOME) => `${berthHome}.mac.trace`;

let last: { stamp?: string; settings: MacSettings } = { settings: {} };

export function settings(): MacSettings {
  const file = statSync(settingsFile(), { throwIfNoEntry: false });
  const stamp = file && `${settingsFile()} ${file.ino} ${file.mtimeMs} ${file.size}`;
  if (stamp !== last.stamp) last = { stamp, settings: file ? JSON.parse(readFileSync(settingsFile(), 'utf8')) : {} };
  return last.settings;
}

export function trace(name: string): void {
  if (settings().trace) appendFileSync(traceFile(), `${process.pid} ${name}\n`);
}
