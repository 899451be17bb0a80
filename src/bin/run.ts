import { fail } from '../cli/output.js';
import { parseRunArguments } from '../launch/arguments.js';
import { runSession } from '../launch/run.js';

async function main(): Promise<void> {
  await runSession(parseRunArguments(process.argv.slice(3)));
}

main().catch(fail);
