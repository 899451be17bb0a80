const SLACK_BYTES = 3 * 1024 ** 2;
let settledBytes: number | undefined;

/** V8 lets garbage pile up for as long as memory is plentiful, which suits a short program and not a resident one. */
export function trimHeap(): void {
  const { heapUsed } = process.memoryUsage();
  settledBytes = Math.min(settledBytes ?? heapUsed, heapUsed);
  if (heapUsed < settledBytes + SLACK_BYTES) return;
  globalThis.gc?.();
  settledBytes = process.memoryUsage().heapUsed;
}
