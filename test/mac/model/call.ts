// What all calls into the model share: how they fail, and the faults that a test can plant in them.
import { constants } from 'node:os';
import { settings, trace } from './settings.js';

/** An answer throws this to fail as the kernel would. */
export class Refusal extends Error {
  constructor(readonly code: string) {
    super(code);
  }
}

export function refuse(code: string): never {
  throw new Refusal(code);
}

export const thread = { errno: 0 };
let scale = 1;

/** Answers pass each figure through this, so that a test can make it ten times too high. */
export const figure = (value: number) => value * scale;

/** Runs one call under the faults that name it. `failure` is what the C function returns when it fails. */
export function call(names: string[], failure: number | 'errno', answer: () => number): number {
  const { fail = [], errno = 'EIO', hang = {}, tenfold = [] } = settings();
  trace(names.at(-1));
  for (const name of names) if (hang[name]) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, hang[name]);
  scale = names.some((name) => tenfold.includes(name)) ? 10 : 1;
  try {
    return names.some((name) => fail.includes(name)) ? refuse(errno) : answer();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    thread.errno = constants.errno[error.code];
    return failure === 'errno' ? thread.errno : failure;
  }
}
