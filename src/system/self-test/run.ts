// The self-test: it starts a known process, and compares each reading with the truth.
import { errorCode } from '../errors.js';
import type { System } from '../interface/system.js';
import { type Check, WrongReading } from './comparisons.js';
import { PROCESS_CHECKS } from './process-checks.js';
import { CHECK_NAMES, type CheckName, type Failure } from './protections.js';
import { SOCKET_CHECKS } from './socket-checks.js';
import { NoAnswer, withSubject } from './subject.js';
import { USAGE_CHECKS } from './usage-checks.js';

const CHECKS: Record<CheckName, Check> = { ...PROCESS_CHECKS, ...SOCKET_CHECKS, ...USAGE_CHECKS };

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
