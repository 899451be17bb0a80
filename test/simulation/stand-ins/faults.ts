// Takes the place of src/base/log/faults.ts, so that a fault which the engine would log and survive fails the round.
export function logFault(_doing: string, error: unknown): never {
  throw error;
}

export function containFault<Result>(_doing: string, work: () => Result): Result {
  return work();
}
