// Builds, then runs vitest with an empty environment and a scratch home. Arguments go to vitest.
import './build.mjs';
import { runIsolated } from './isolated.mjs';

const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--configLoader', 'native', ...process.argv.slice(2)];
process.exitCode = runIsolated(['node', ...vitest]);
