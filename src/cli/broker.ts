import type { Command } from 'commander';
import type { BrokerInfo } from '../base/protocol/messages/brokers.js';
import { withProgress } from '../base/text/progress.js';
import { formatDuration, formatSize } from '../base/text/units.js';
import { ENSURE_OPTIONS } from '../daemons/brokers/arguments.js';
import { misuse } from '../daemons/brokers/rules.js';
import { listBrokers, stopBroker, stopOrphans } from '../library/brokers.js';
import { plural, printable, say } from '../system/printable.js';
import { type LogOptions, showBrokerLog } from './broker-logs.js';
import { wholeNumber } from './options.js';
import { print, printJson } from './output.js';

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
const WORKSPACE = ['--workspace <directory>', 'any directory in its workspace (default: the current one)'] as const;

function nameOrPid(word: string): string | number {
  return /^\d{1,10}$/.test(word) ? Number(word) : word;
}

async function list({ json }: { json?: boolean }): Promise<void> {
  const brokers = await listBrokers();
  if (json) return printJson(brokers);
  if (brokers.length === 0) return say('there are no brokers. Start one with `berth broker ensure`.');
  const columns = Object.entries(COLUMNS).map(([title, cell]) => {
    const cells = [title, ...brokers.map((broker) => printable(String(cell(broker))))];
    return cells.map((text) => text.padEnd(Math.max(...cells.map(({ length }) => length))));
  });
  for (let row = 0; row <= brokers.length; row++)
    print(
      columns
        .map((cells) => cells[row])
        .join('  ')
        .trimEnd(),
    );
  const orphans = brokers.filter(({ origin }) => origin === 'orphan');
  if (orphans.length === 0) return;
  const memory = formatSize(orphans.reduce((sum, broker) => sum + broker.memory, 0));
  say(
    `${plural(orphans.length, 'orphan holds', 'orphans hold')} ${memory}. Free it with \`berth broker stop --orphans\`.`,
  );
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
  broker
    .command('logs')
    .description("show a broker's output")
    .argument('<broker>', 'its name or pid')
    .option('-f, --follow', 'go on printing new lines')
    .option('-n, --lines <count>', 'how many lines', wholeNumber, 200)
    .option(...WORKSPACE)
    .option('--json', 'print a JSON array of lines, or with --follow one string a line')
    .action((word: string, options: LogOptions) => showBrokerLog(nameOrPid(word), options));
  broker
    .command('stop')
    .description('stop a broker, whoever holds it: its shutdown message, then TERM, then KILL')
    .argument('[broker]', 'its name or pid')
    .option('--orphans', 'stop every orphan that has no client')
    .option(...WORKSPACE)
    .option('--json', 'print what was stopped as JSON')
    .action(stop);
}
