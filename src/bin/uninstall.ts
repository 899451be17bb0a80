// `berth uninstall` for after the package has been removed. Setup copies this bundle beside the scripts that it installs.
import { createConnection } from 'node:net';
import { parseArgs } from 'node:util';
import { Connection } from '../base/protocol/connection.js';
import { fail } from '../cli/output.js';
import { runUninstall, type UninstallOptions } from '../cli/uninstall-steps.js';
import { setupContext, sharedReceiptPath } from '../setup/description.js';
import { readReceipt } from '../setup/receipt.js';
import { BerthError } from '../system/errors.js';
import { shellQuote } from '../system/printable.js';

const FLAGS = {
  yes: { type: 'boolean', short: 'y' },
  'dry-run': { type: 'boolean' },
  json: { type: 'boolean' },
} as const;

function readOptions(): UninstallOptions {
  const { values, positionals } = parseArgs({ options: FLAGS, strict: false });
  if (positionals.length > 0 || Object.entries(values).some(([name, value]) => !(name in FLAGS) || value !== true))
    throw new BerthError('usage', 'uninstall takes only --yes, --dry-run and --json. Leave out the rest.');
  return { yes: !!values.yes, dryRun: !!values['dry-run'], json: !!values.json };
}

async function main(): Promise<void> {
  const context = setupContext();
  const places = readReceipt(sharedReceiptPath(context))?.places;
  const connect = (): Promise<Connection | undefined> =>
    new Promise((resolve) => {
      if (!places) return resolve(undefined);
      const socket = createConnection(places.socket, () => resolve(new Connection(socket)));
      socket.on('error', () => resolve(undefined));
    });
  async function stopSupervisor(): Promise<void> {
    const connection = await connect();
    // It may exit before its answer is out.
    await connection?.request('daemon.stop', {}).catch(() => false);
    connection?.close();
  }
  const again = `node ${shellQuote(process.argv[1] ?? '')}`;
  await runUninstall(readOptions(), context, { known: [], rcFiles: [], places, connect, stopSupervisor, again });
}

main().catch(fail);
