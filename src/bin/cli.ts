import { fail } from '../cli/output.js';
import { createProgram } from '../cli/program.js';

// `berth log | head` closes the pipe early.
process.stdout.on('error', () => process.exit(0));
createProgram().parseAsync().catch(fail);
