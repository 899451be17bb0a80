// What the operations share that answer the helper.
import { encodeFields, type Fields } from '../system/helper-fields.js';
import { processes } from '../system/processes.js';
import type { Caller } from './services/service.js';

const HEARTBEAT_MS = 250;
/** Work that is over sooner than this is not shown. */
const PROGRESS_AFTER_MS = 500;

/** An answer with this says only that another will follow. */
export const MORE_TO_COME: Fields = { wait: 2000 };

/** A pid from another namespace would name some other process here. */
export function isOwnNamespace(namespace: string): boolean {
  return processes.realm().includes(namespace);
}

/** The helper gives up on a supervisor that is silent, so slow work says that it goes on. A terminal shows `doing`. */
export async function whileWorking<Result>(caller: Caller, work: Promise<Result>, doing?: string): Promise<Result> {
  const began = performance.now();
  const timer = setInterval(() => {
    const elapsed = performance.now() - began;
    const seconds = elapsed >= 1000 ? ` ${Math.floor(elapsed / 1000)}s` : '';
    const line = !!doing && elapsed >= PROGRESS_AFTER_MS && `berth: ${doing}...${seconds}`;
    caller.send(encodeFields({ ...MORE_TO_COME, doing: line }));
  }, HEARTBEAT_MS);
  return work.finally(() => clearInterval(timer));
}
