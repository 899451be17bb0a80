import { errorCode } from '../../system/errors.js';
import { berthPaths } from '../../system/paths.js';
import { logEvent } from './events.js';

/** A fault that keeps changing its stack must not fill the memory or the log. */
const MAX_DISTINCT_FAULTS = 200;
const logged = new Set<string>();

/** The error's class and code. Its message is left out, since Node and parsers quote their input in it. */
export function nameFault(error: unknown): string {
  if (!(error instanceof Error)) return `a thrown ${typeof error}`;
  const code = errorCode(error);
  return /^\w+$/.test(code ?? '') ? `${error.name} ${code}` : error.name;
}

function stackFrames(error: unknown): string[] {
  if (!(error instanceof Error)) return [];
  const { stack = '', message } = error;
  // The stack begins with the message, whose own lines may look like frames.
  const frames = stack.slice(Math.max(0, stack.indexOf(message))).split('\n');
  return frames
    .slice(message.split('\n').length)
    .filter((line) => line.startsWith('    at '))
    .map((line) => line.trim());
}

/**
 * Logs an error that nobody expected, with its stack, the first time that this process meets it.
 * `doing` completes "internal error while ...", and must hold nothing of the user's.
 */
export function logFault(doing: string, error: unknown, session?: string): void {
  const stack = stackFrames(error);
  const fault = `internal error while ${doing}: ${nameFault(error)}`;
  const key = [fault, stack[0]].join('\n');
  if (logged.has(key) || logged.size >= MAX_DISTINCT_FAULTS) return;
  logged.add(key);
  const message = stack[0] ? `${fault} ${stack[0]}` : fault;
  logEvent(berthPaths().state, { event: 'problem', session, message, stack });
}

/** Runs one part of a larger job, so that a fault in it is logged and the other parts still run. */
export function containFault<Result>(doing: string, work: () => Result, session?: string): Result | undefined {
  try {
    return work();
  } catch (error) {
    logFault(doing, error, session);
    return undefined;
  }
}
