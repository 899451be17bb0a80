import { existsSync } from 'node:fs';
import { logPath } from '../daemons/brokers/broker.js';
import { checkName } from '../daemons/brokers/rules.js';
import { listBrokers } from '../library/brokers.js';
import { BerthError } from '../system/errors.js';
import { berthPaths, currentDirectory, workspaceOf } from '../system/paths.js';
import { type LogOptions, showOutput } from './show-output.js';

export type { LogOptions };

async function findLog(target: string | number, directory: string): Promise<string> {
  const workspace = workspaceOf(directory);
  if (typeof target === 'string') {
    checkName(target);
    // Straight from the disk, so that it works with the supervisor hung.
    const own = logPath(berthPaths().state, { name: target, workspace });
    if (existsSync(own)) return own;
  }
  const found = (await listBrokers()).find(
    (broker) => broker.pid === target || (broker.name === target && broker.workspace === workspace),
  );
  if (found?.log) return found.log;
  const which = typeof target === 'number' ? `with pid ${target}` : `${target} in ${workspace}`;
  throw new BerthError('not-found', `there is no log of a broker ${which}. Find the broker with \`berth broker ls\`.`);
}

export async function showBrokerLog(target: string | number, options: LogOptions): Promise<void> {
  showOutput(await findLog(target, options.workspace ?? currentDirectory()), options);
}
