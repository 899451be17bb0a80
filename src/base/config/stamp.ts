import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from '../../system/errors.js';

const NANOSECONDS = 1_000_000_000n;
/** Longer than a step of the file system's clock, and than the moment for which an editor leaves a file empty or away. */
const REST_MS = 50;
const MOST_RESTS = 10;

/** Text that changes whenever the file does. native/freshness.c makes the same. */
export function stampOf(path: string): string {
  const found = attempt(() => statSync(path, { bigint: true }));
  if (!found) return 'none';
  return [BigInt.asUintN(32, found.ino), found.size, found.ctimeNs / NANOSECONDS, found.ctimeNs % NANOSECONDS].join(
    ' ',
  );
}

/** The stamp, once the file has stayed the same for a moment. Nothing if it keeps changing. */
export async function restingStampOf(path: string): Promise<string | undefined> {
  for (let rests = 0; rests < MOST_RESTS; rests++) {
    const stamp = stampOf(path);
    await sleep(REST_MS);
    if (stamp === stampOf(path)) return stamp;
  }
  return undefined;
}
