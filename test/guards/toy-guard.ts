import type { Guard } from '../../src/guards/guard.js';

/** Stops a call that runs a program named `forbidden`, once three passes in a row have seen it. */
export const toyGuard: Guard<number> = {
  name: 'against a toy',
  initial: 0,
  judge({ units }, seen) {
    const unit = units.find(
      ({ processes, stopping }) => !stopping && processes.some(({ name }) => name === 'forbidden'),
    );
    if (!unit) return { state: 0 };
    if (seen < 2) return { state: seen + 1, passInMs: 10 };
    return { actions: [{ do: 'stop', unit, cause: { kind: 'guard', reason: `${seen + 1} passes saw it play` } }] };
  },
};
