import { createInterface } from 'node:readline';
import { isatty } from 'node:tty';
import { printable } from '../text/printable.js';

export function hasTerminal(): boolean {
  return isatty(0) && isatty(1);
}

/** Only a yes counts. The end of input is a no, and so is silence until `timeoutMs`. */
export async function confirm(question: string, timeoutMs?: number): Promise<boolean> {
  process.stdout.write(`${printable(question)} [y/N] `);
  // The terminal keeps its own line editing, and Ctrl-C its usual effect.
  const lines = createInterface({ input: process.stdin, terminal: false });
  const timer = timeoutMs === undefined ? undefined : setTimeout(() => lines.close(), timeoutMs);
  const answer = await new Promise<string | undefined>((resolve) => lines.once('line', resolve).once('close', resolve));
  clearTimeout(timer);
  lines.close();
  if (answer === undefined) process.stdout.write('\n');
  return /^\s*y(es)?\s*$/i.test(answer ?? '');
}
