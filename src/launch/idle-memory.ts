import { createRequire } from 'node:module';
import type * as V8 from 'node:v8';
import { runInNewContext } from 'node:vm';
import { attempt } from '../text/errors.js';

/** By then the agent has started, and a command that ends sooner never pays for the collection. */
const SETTLED_MS = 5000;

function collectGarbage(): void {
  const { setFlagsFromString } = createRequire(import.meta.url)('node:v8') as typeof V8;
  setFlagsFromString('--expose-gc');
  setFlagsFromString('--optimize-for-size');
  // Only a new context gets the function.
  runInNewContext('gc()');
}

/**
 * A launcher waits for hours and allocates nothing, so V8 would never look at what its start left. One collection sets
 * off V8's own trimming, which gives back an eighth of the process's memory.
 */
export function trimMemoryOnceIdle(): void {
  setTimeout(() => attempt(collectGarbage), SETTLED_MS).unref();
}
