// The two ways to a call's helper. docs/internals/helper.md describes both.
import { assignments, encodeFields } from '../../system/helper-fields.js';

/** The way to a call's helper. */
export interface Line {
  isOpen(): boolean;
  /** Whether the helper is still waiting for leave to start the command, given the call's processes. */
  isAsking(processes: readonly unknown[]): boolean;
  wait(ms: number, explanation: string): void;
  start(variables: Readonly<Record<string, string>>): void;
  /** Tells the helper what to resume if the supervisor does not, and what to print at the end. Absent if it can't. */
  guardPause?(pause: { ms: number; pids: readonly number[]; note: string }): void;
}

/** The helper's own deadline comes a little after the supervisor's, and so matters only if the supervisor fails. */
const SLACK_MS = 2000;

function deadline(ms: number): number {
  return Math.ceil(ms) + SLACK_MS;
}

/** The first answer to a helper that must await the next pass. */
export const STAND_BY: string = encodeFields({ wait: deadline(3000) });

/** Lets a helper start its command, with those of these variables that are not set already. */
export function startWith(variables: Readonly<Record<string, string>>): string {
  return encodeFields({ change: assignments(variables) });
}

/** Over the connection on which the helper announced its call. */
export function socketLine(caller: { connected(): boolean; send(fields: string): void }, asks: boolean): Line {
  return {
    isOpen: (): boolean => caller.connected(),
    // A helper whose patience ran out has started the command without a word.
    isAsking: (processes): boolean => asks && caller.connected() && processes.length === 0,
    wait: (ms, explanation): void => caller.send(encodeFields({ say: explanation, wait: deadline(ms) })),
    start: (variables): void => caller.send(startWith(variables)),
    guardPause: ({ ms, pids, note }): void =>
      caller.send(encodeFields({ pause: ms > 0 ? deadline(ms) : 0, paused: pids, note })),
  };
}

/** Through the call's file, for the helper on Windows. It watches this process, so as not to wait for a dead one. */
export function fileLine(file: { read(): string | undefined; append(line: string): void }): Line {
  return {
    isOpen: (): boolean => true,
    isAsking(): boolean {
      const text = file.read() ?? '';
      return text.includes('\nask\n') && !text.includes('\ngo\n');
    },
    wait: (ms, explanation): void => file.append(`wait ${deadline(ms)} ${process.pid} ${explanation}`),
    start: (): void => file.append('go'),
  };
}
