import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import type { BrokerInfo } from '../base/protocol/messages/brokers.js';
import { withProgress } from '../base/text/progress.js';
import { formatDuration, formatSize } from '../base/text/units.js';
import { ENSURE_OPTIONS } from '../daemons/brokers/arguments.js';
import { logPath } from '../daemons/brokers/broker.js';
import { listBrokers, stopBroker, stopOrphans } from '../daemons/brokers/client.js';
import { checkName, misuse } from '../daemons/brokers/rules.js';
import { BerthError } from '../system/errors.js';
import { berthPaths } from '../system/paths.js';
import { plural, say } from '../system/printable.js';
import { showsOutput } from './logs.js';
import { printColumns, printJson } from './output.js';

const COLUMNS: Record<string, (broker: BrokerInfo) => string | number> = {
  NAME: ({ name }) => name,
  PID: ({ pid }) => pid ?? '-',
  STATE: ({ state, origin }) => (state === 'running' && origin !== 'berth' ? origin : state),
  AGE: ({ ageMs }) => formatDuration(ageMs),
  MEMORY: ({ pid, memory }) => (pid === null ? '-' : formatSize(memory)),
  CLIENTS: ({ clients }) => clients ?? '?',
  HOLDERS: ({ holders }) => holders.join(',') || '-',
  VERSION: ({ version }) => version ?? '-',
  WORKSPACE: ({ workspace }) => workspace,
};

function nameOrPid(word: string): string | number {
  return /^\d{1,10}$/.test(word) ? Number(word) : word;
}

async function list({ json }: { json?: boolean }): Promise<void> {
  const brokers = await listBrokers();
  if (json) return printJson(brokers);
  if (brokers.length === 0) return say('there are no brokers. Start one with `berth broker ensure`.');
  const cellsOf = (broker: BrokerInfo): string[] => Object.values(COLUMNS).map((cell) => String(cell(broker)));
  printColumns([Object.keys(COLUMNS), ...brokers.map(cellsOf)]);
  const orphans = brokers.filter(({ origin }) => origin === 'orphan');
  if (orphans.length === 0) return;
  const memory = formatSize(orphans.reduce((sum, broker) => sum + broker.memory, 0));
  say(
    `${plural(orphans.length, 'orphan holds', 'orphans hold')} ${memory}. Free it with \`berth broker stop --orphans\`.`,
  );
}

async function findLog(word: string, workspace: string): Promise<string> {
  const target = nameOrPid(word);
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

async function stop(
  word: string | undefined,
  options: { orphans?: boolean; workspace?: string; json?: boolean },
): Promise<void> {
  if ((word === undefined) === !options.orphans) misuse('give either a broker or --orphans. See `berth broker ls`.');
  const stopping = word === undefined ? stopOrphans() : stopBroker(nameOrPid(word), options);
  const stopped = await withProgress(`stopping ${word ?? 'orphans'}`, stopping);
  if (options.json) return printJson(stopped);
  if (stopped.length === 0) say('there is no orphan without a client. See `berth broker ls`.');
  for (const { name, workspace, pid } of stopped) {
    const what = pid === null ? `forgot the failures of broker ${name}` : `stopped broker ${name} (pid ${pid})`;
    say(`${what} of ${workspace}. See \`berth log\`.`);
  }
}

export function registerBroker(program: Command): void {
  const broker = program
    .command('broker')
    .description("run and inspect the helper daemons that a workspace's sessions share");
  // Only the help: src/bin/berth.ts sends the command itself straight to src/bin/ensure.ts.
  const ensure = broker
    .command('ensure')
    .description('start a broker unless it runs, and print its pid and socket as JSON once it accepts')
    .usage('NAME [options] -- CMD...')
    .argument('<name>')
    .argument('<command...>', 'must listen on $BERTH_BROKER_SOCKET')
    .action(() => ensure.help({ error: true }));
  for (const [flag, { value, help }] of Object.entries(ENSURE_OPTIONS))
    ensure.option(value ? `${flag} <${value}>` : flag, help);
  broker
    .command('ls')
    .alias('list')
    .description("list every workspace's brokers, and other tools' orphans")
    .option('--json', 'print JSON')
    .action(list);
  const logs = broker.command('logs').description("show a broker's output").argument('<broker>', 'its name or pid');
  showsOutput(logs, findLog);
  broker
    .command('stop')
    .description('stop a broker, whoever holds it: its shutdown message, then TERM, then KILL')
    .argument('[broker]', 'its name or pid')
    .option('--orphans', 'stop every orphan that has no client')
    .option('--workspace <directory>', 'any directory in its workspace (default: the current one)')
    .option('--json', 'print what was stopped as JSON')
    .action(stop);
}
