import { existsSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { AGENT_NAMES, allAgents, requireAdapter } from '../agents/index.js';
import { ConfigFile } from '../base/config/file.js';
import { type InForce, settingsInForce } from '../base/config/in-force.js';
import { limitInBytes } from '../base/config/memory-limit.js';
import { starterConfig } from '../base/config/starter.js';
import { writeValue } from '../base/config/write.js';
import { askIfRunning } from '../base/protocol/connect.js';
import type { SessionLimits } from '../base/protocol/messages/limits.js';
import { BerthError, errorCode } from '../system/errors.js';
import { ensureDirectory } from '../system/files.js';
import { berthPaths, currentDirectory, workspaceOf } from '../system/paths.js';
import { printable, say } from '../system/printable.js';
import { entryAt } from '../system/seen-file.js';
import { CAP_FLAGS } from './limit.js';
import { print, printColumns, printJson } from './output.js';

const ANSWER_MS = 3000;
/** A long list does not push every other row's source to the right. */
const WIDEST_COLUMN = 48;

interface Options {
  agent?: string;
  json?: boolean;
}

interface Row {
  key: string;
  value: unknown;
  /** The value as the file would have it. */
  text: string;
  sources: string[];
}

function rowOf({ section, name, setting, value, tables }: InForce, session: SessionLimits | undefined): Row {
  const row = (shown: unknown, sources: string[]): Row => ({
    key: `${section}.${name}`,
    value: setting.unit === 'bytes' && typeof shown === 'number' ? limitInBytes(shown) : shown,
    text: writeValue(setting, shown),
    sources,
  });
  const [cap, flag] = CAP_FLAGS.find(([, one]) => section === 'limits' && one === `--${name.replace('_', '-')}`) ?? [];
  if (session && cap && flag) {
    const actual = session.limits[cap];
    if (actual === session.flags[cap]) return row(actual, [flag]);
    // The session has its tree's ceiling, or has kept a value while the file has a mistake.
    if (actual !== value) return row(actual, ['this session']);
  }
  return row(value, tables.length > 0 ? tables : ['default']);
}

async function show({ agent: named, json }: Options): Promise<void> {
  if (named !== undefined) requireAdapter(named);
  const { config: path } = berthPaths();
  const id = named === undefined && process.env.BERTH_SESSION;
  const session = id ? await askIfRunning('session.limit', { id, flags: {} }, ANSWER_MS) : undefined;
  const agent = named ?? session?.agent;
  const workspace = session?.workspace ?? workspaceOf(currentDirectory());
  const config = new ConfigFile(path, AGENT_NAMES).read();
  const settings = settingsInForce(config, agent, workspace).map((one) => rowOf(one, session));
  const known = [...AGENT_NAMES, ...allAgents().map(({ name }) => name)];
  const unknown = [...config.agents.keys()].filter((name) => !known.includes(name));
  const problems = [
    ...config.problems,
    ...unknown.map(
      (name) => `${path}: agents.${name} is not a known agent. Correct it, or add it with \`berth setup\`.`,
    ),
  ];
  const exists = existsSync(path);
  if (problems.length > 0) process.exitCode = 1;
  if (json) return printJson({ path, exists, agent: agent ?? null, workspace, settings, problems });

  print(printable(exists ? path : `${path} does not exist. \`berth config init\` writes a starter file.`));
  print(printable(`In force for ${session ? `session ${session.id}` : (agent ?? 'any agent')} in ${workspace}:`));
  print('');
  const rows = settings.map(({ key, text, sources }) => [`${key} = ${text}`, sources.join(' + ')]);
  printColumns(rows, WIDEST_COLUMN);
  if (agent === undefined && config.agents.size > 0)
    print(`\nAdd --agent to see the settings of ${[...config.agents.keys()].join(' or ')}.`);
  for (const problem of problems) say(problem);
  if (config.broken) say('a running supervisor keeps the last content that it could read. Correct the file.');
}

function writeStarter({ json }: Options): void {
  const { config: path } = berthPaths();
  try {
    ensureDirectory(dirname(path));
    writeFileSync(path, starterConfig(), { flag: 'wx' });
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    if (errorCode(error) === 'EEXIST' && entryAt(path))
      throw new BerthError('exists', `${path} exists, and is left as it is. See \`berth config init --print\`.`);
    throw new BerthError('unavailable', `${path} can't be written (${errorCode(error)}). Check its folder.`);
  }
  if (json) printJson({ path });
  else say(`wrote ${path}. Remove the "# " before a key to change it.`);
}

export function registerConfig(program: Command): void {
  program
    .command('config')
    .description("show the config file's path, and each setting in force with where it comes from")
    .option('--agent <name>', "apply this agent's sections")
    .option('--json', 'print JSON')
    .action(show)
    .command('init')
    .description('write a commented starter file, unless there is a config file')
    .option('--print', 'print the starter file, and write nothing')
    .option('--json', 'print its path as JSON')
    .action((_: Options, command: Command) => {
      const options = command.optsWithGlobals<Options & { print?: boolean }>();
      if (options.print) process.stdout.write(starterConfig());
      else writeStarter(options);
    });
}
