import { createInterface } from 'node:readline';
import { isatty } from 'node:tty';
import { printable } from '../system/printable.js';

export function hasTerminal(): boolean {
  return isatty(0) && isatty(1);
}

interface Terms {
  /** Whether Enter alone means yes. */
  suggestsYes?: boolean;
  timeoutMs?: number;
}

/** The end of input is a no, and so is silence until the timeout, since nobody may have seen the question. */
export async function confirm(question: string, { suggestsYes = false, timeoutMs }: Terms = {}): Promise<boolean> {
  process.stdout.write(`${printable(question)} ${suggestsYes ? '[Y/n]' : '[y/N]'} `);
  // The terminal keeps its own line editing, and Ctrl-C its usual effect.
  const lines = createInterface({ input: process.stdin, terminal: false });
  const timer = timeoutMs === undefined ? undefined : setTimeout(() => lines.close(), timeoutMs);
  const answer = await new Promise<string | undefined>((resolve) => lines.once('line', resolve).once('close', resolve));
  clearTimeout(timer);
  lines.close();
  if (answer === undefined) process.stdout.write('\n');
  return answer?.trim() === '' ? suggestsYes : /^\s*y(es)?\s*$/i.test(answer ?? '');
}
