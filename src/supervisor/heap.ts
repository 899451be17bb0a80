const SLACK_BYTES = 2 * 1024 ** 2;
let settledBytes = 0;

/** V8 lets garbage pile up for as long as memory is plentiful, which suits a short program and not a resident one. */
export function trimHeap(): void {
  if (process.memoryUsage().heapUsed < settledBytes + SLACK_BYTES) return;
  globalThis.gc?.();
  settledBytes = process.memoryUsage().heapUsed;
}
