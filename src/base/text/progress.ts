import { writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import { bestEffort, type Expected } from '../../system/errors.js';
import { printable } from '../../system/printable.js';

const PATIENCE_MS = 500;
const TERMINAL_GONE: Expected = ['EIO', 'EPIPE', 'EAGAIN'];
const ERASE = '\r\x1b[K';
// A line that wrapped could not be erased.
const [NO_WRAP, WRAP] = ['\x1b[?7l', '\x1b[?7h'];

/** Awaits `work`. If that takes over half a second, a terminal is told what is going on, until the work is done. */
export async function withProgress<Result>(doing: string, work: Promise<Result>): Promise<Result> {
  const began = Date.now();
  let shown = false;
  const timer = setInterval(() => {
    if (!isatty(2) || process.env.TERM === 'dumb') return clearInterval(timer);
    const seconds = Math.floor((Date.now() - began) / 1000);
    shown = true;
    bestEffort(TERMINAL_GONE, () =>
      writeSync(2, `${ERASE}${NO_WRAP}berth: ${printable(doing)}...${seconds ? ` ${seconds}s` : ''}${WRAP}`),
    );
  }, PATIENCE_MS).unref();
  try {
    return await work;
  } finally {
    clearInterval(timer);
    if (shown) bestEffort(TERMINAL_GONE, () => writeSync(2, ERASE));
  }
}
