import { runEnsure } from '../cli/broker-ensure.js';

void runEnsure(process.argv.slice(4));
