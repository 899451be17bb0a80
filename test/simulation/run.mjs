// `npm run simulate [-- SESSIONS [SEED]]`: the engine against a model machine. Each round has the next seed. It prints how
// often each thing happened, or else the seed and the history of the first round that broke an invariant.
import { describeFailure, loadSimulation } from './load.mjs';

const [sessions = 100_000, seed = 1] = process.argv.slice(2).map(Number);
if (![sessions, seed].every((number) => Number.isInteger(number) && number > 0)) {
  console.error('SESSIONS and SEED must be whole numbers above 0. Use `npm run simulate -- [SESSIONS [SEED]]`.');
  process.exit(2);
}
const simulate = await loadSimulation();
const { counts, failure } = await simulate(sessions, seed);
if (failure) console.error(describeFailure(failure, sessions === 1 ? Number.POSITIVE_INFINITY : undefined));
else console.log(JSON.stringify(counts, null, 2));
process.exitCode = failure ? 1 : 0;
