// The self-test: it starts a known process, and compares each reading with the truth.
import { errorCode } from '../errors.js';
import type { System } from '../interface/system.js';
import { type Check, WrongReading } from './comparisons.js';
import { commandLine, detachment, listing, mark, parent, pause, startTime, stop } from './process-checks.js';
import { CHECK_NAMES, type CheckName, type Failure } from './protections.js';
import { caller, client, pipes, port } from './socket-checks.js';
import { NoAnswer, withSubject } from './subject.js';
import { cpuTime, disk, freeMemory, memory, sharedMemory, threads, writes } from './usage-checks.js';

const CHECKS: Record<CheckName, Check> = {
  listing,
  parent,
  'command-line': commandLine,
  mark,
  caller,
  'start-time': startTime,
  detachment,
  memory,
  'shared-memory': sharedMemory,
  'free-memory': freeMemory,
  'cpu-time': cpuTime,
  threads,
  writes,
  disk,
  port,
  client,
  pipes,
  pause,
  stop,
};

/** Any other error's message could quote a path. */
function describe(error: unknown): string {
  if (error instanceof WrongReading) return error.message;
  return `a call failed with ${errorCode(error) ?? (error instanceof Error ? error.name : 'an error')}`;
}

export function runChecks(system: System, names: readonly CheckName[]): Promise<Failure[]> {
  return withSubject(system, async (subject) => {
    const failures: Failure[] = [];
    for (const check of names) {
      try {
        await CHECKS[check](system, subject);
      } catch (error) {
        // A subject that somebody has killed would fail every check. This throws if it has gone.
        if (error instanceof NoAnswer) throw error;
        if (check !== 'pause' && check !== 'stop') await subject.ask('answer');
        failures.push({ check, problem: describe(error) });
      }
    }
    return failures;
  });
}

/**
 * A check fails only if it does so twice, since the clock may be set or memory swapped out in the middle of one. It
 * rejects if the test could not be made, as on a full disk.
 */
export async function runSelfTest(system: System): Promise<Failure[]> {
  const doubtful = (await runChecks(system, CHECK_NAMES)).map(({ check }) => check);
  return doubtful.length > 0 ? runChecks(system, doubtful) : [];
}
