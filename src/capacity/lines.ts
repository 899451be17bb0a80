// The two ways to a call's helper. native/README.md describes both.
import { shellQuote } from '../text/printable.js';
import type { Line } from './ports.js';

/** The helper's own deadline comes a little after the supervisor's, and so matters only if the supervisor fails. */
const SLACK_MS = 2000;

function deadline(ms: number): number {
  return Math.ceil(ms) + SLACK_MS;
}

/** The first answer to a helper that must await the next pass. */
export const STAND_BY: string = `berth_wait=${deadline(3000)}`;

export function exportStatements(variables: Readonly<Record<string, string>>): string[] {
  return Object.entries(variables).map(([name, value]) => `if-unset ${name} export ${name}=${shellQuote(value)}`);
}

/** Over the connection on which the helper announced its call. */
export function socketLine(caller: { connected(): boolean; send(statements: string): void }, asks: boolean): Line {
  return {
    isOpen: (): boolean => caller.connected(),
    // A helper whose patience ran out has started the command without a word.
    isAsking: ({ processes }): boolean => asks && caller.connected() && processes.length === 0,
    wait: (ms, explanation): void => caller.send(`say ${shellQuote(explanation)}\nberth_wait=${deadline(ms)}`),
    start: (variables): void => caller.send(exportStatements(variables).join('\n')),
    guardPause({ ms, pids, note }): void {
      const pause = `berth_pause=${ms > 0 ? deadline(ms) : 0} berth_paused=${shellQuote(pids.join(' '))}`;
      caller.send(`${pause} berth_note=${shellQuote(note)}`);
    },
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
