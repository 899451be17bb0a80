import type { Context, Service } from './service.js';

/** What outlives its session. */
export function keptService({ sessions: { kept } }: Context): Service {
  return {
    operations: {},
    // A spared daemon, or one that is kept for good with its output elsewhere, needs only its record.
    busy: (): boolean =>
      kept.all.some(({ record: { stay, state, output } }) => {
        const isForGood = stay.kind === 'spared' || (stay.kind === 'kept' && stay.until === null);
        return !isForGood || state === 'stopping' || output !== null;
      }),
    recover: (): void => kept.recover(),
    restore: (): void => kept.rewrite(),
  };
}
