import type { Adapter } from '../agents/adapter.js';
import { AGENT_NAMES, adapterFor, adapterNamed } from '../agents/index.js';
import { MEMORY_LIMIT_FORMS, parseMemoryLimit } from '../base/config/memory-limit.js';
import type { Caps } from '../base/protocol/messages/session-requests.js';
import { type OptionDescription, parseLeadingOptions } from '../base/text/options.js';
import { BerthError } from '../system/errors.js';

export interface RunOptions {
  argv: string[];
  adapter: Adapter;
  flags: Partial<Caps>;
  noEnv: boolean;
  noLinger: boolean;
  without: string[];
}

interface Option extends OptionDescription {
  apply(options: RunOptions, value: string, flag: string): void;
}

function misuse(message: string): never {
  throw new BerthError('usage', message);
}

function cap(key: keyof Caps, help: string): Option {
  const memory = key.endsWith('Memory');
  const tasks = (text: string): number | undefined =>
    /^[1-9]\d*$/.test(text) && Number(text) <= 4_194_304 ? Number(text) : undefined;
  return {
    value: memory ? 'size' : 'count',
    help,
    apply({ flags }, value, flag): void {
      const parsed = memory ? parseMemoryLimit(value) : tasks(value);
      flags[key] =
        parsed ??
        misuse(
          `${flag} can't be "${value}". Give ${memory ? MEMORY_LIMIT_FORMS : 'a whole number from 1 to 4194304'}.`,
        );
    },
  };
}

export const RUN_OPTIONS: Record<string, Option> = {
  '--agent': {
    value: 'name',
    help: `treat CMD as this agent: ${AGENT_NAMES.join(', ')} (default: from its file name)`,
    apply(options, name): void {
      options.adapter =
        adapterNamed(name) ?? misuse(`there is no agent "${name}". Use one of ${AGENT_NAMES.join(', ')}.`);
    },
  },
  '--call-memory': cap('callMemory', 'memory cap of each call, such as 4G, 25%, auto or off'),
  '--call-tasks': cap('callTasks', 'processes and threads of each call'),
  '--tree-memory': cap('treeMemory', 'memory ceiling of the session and all nested in it'),
  '--tree-tasks': cap('treeTasks', 'processes and threads of the session and all nested in it'),
  '--no-env': {
    help: "do not add the login shell's environment",
    apply(options): void {
      options.noEnv = true;
    },
  },
  '--no-linger': {
    help: 'stop everything that the session leaves, even what is at work or in use',
    apply(options): void {
      options.noLinger = true;
    },
  },
  '--without': {
    value: 'name',
    help: 'keep this variable from the session (repeatable)',
    apply({ without }, name): void {
      if (!name || name.includes('=')) misuse('--without takes the name of a variable. Leave out any value.');
      without.push(name);
    },
  },
};

/** Options end at `--` or at the first word that is not one: all from there on is the agent's own. */
export function parseRunArguments(words: readonly string[]): RunOptions {
  const { given, rest: argv } = parseLeadingOptions(words, {
    command: 'berth run',
    options: RUN_OPTIONS,
    operands: 0,
  });
  const program = argv[0] || misuse('there is no command to run. Try `berth run -- claude`.');
  const options: RunOptions = {
    argv,
    adapter: adapterFor(program),
    flags: {},
    noEnv: false,
    noLinger: false,
    without: [],
  };
  for (const { option, value, flag } of given) option.apply(options, value, flag);
  return options;
}
