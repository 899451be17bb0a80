import type { Adapter } from '../agents/adapter.js';
import { AGENT_NAMES, adapterFor, requireAdapter } from '../agents/index.js';
import { MEMORY_LIMIT_FORMS, parseMemoryLimit } from '../base/config/memory-limit.js';
import type { RunFlags } from '../base/protocol/messages/helper-requests.js';
import type { Caps } from '../base/protocol/messages/session-requests.js';
import { type OptionDescription, parseLeadingOptions } from '../base/text/options.js';
import { DURATION_FORMS, parseDuration } from '../base/text/units.js';
import { checkKeptName } from '../daemons/kept/terms.js';
import { BerthError } from '../system/errors.js';

export interface RunOptions extends RunFlags {
  argv: string[];
  adapter: Adapter;
  timeoutMs?: number;
  reportFile?: string;
}

interface Option extends OptionDescription {
  /** What the option changes in those that came before it. */
  read(value: string, earlier: RunOptions, flag: string): Partial<RunOptions>;
}

function misuse(message: string): never {
  throw new BerthError('usage', message);
}

function parseTasks(text: string): number | undefined {
  return /^[1-9]\d*$/.test(text) && Number(text) <= 4_194_304 ? Number(text) : undefined;
}

/** No timer can wait much longer. */
const LONGEST_TIMEOUT_MS = 24 * 24 * 3600_000;

const MEMORY = { value: 'size', parse: parseMemoryLimit, forms: MEMORY_LIMIT_FORMS };
const TASKS = { value: 'count', parse: parseTasks, forms: 'a whole number from 1 to 4194304' };

function cap(key: keyof Caps, { value, parse, forms }: typeof MEMORY, help: string): Option {
  const read: Option['read'] = (text, { flags }, flag) => ({
    flags: { ...flags, [key]: parse(text) ?? misuse(`${flag} can't be "${text}". Give ${forms}.`) },
  });
  return { value, help, read };
}

export const RUN_OPTIONS: Record<string, Option> = {
  '--agent': {
    value: 'name',
    help: `treat CMD as this agent: ${AGENT_NAMES.join(', ')} (default: from its file name)`,
    read: (name) => ({ adapter: requireAdapter(name) }),
  },
  '--call-memory': cap('callMemory', MEMORY, 'memory cap of each call, such as 4G, 25%, auto or off'),
  '--call-tasks': cap('callTasks', TASKS, 'processes and threads of each call'),
  '--tree-memory': cap('treeMemory', MEMORY, 'memory ceiling of the session and all nested in it'),
  '--tree-tasks': cap('treeTasks', TASKS, 'processes and threads of the session and all nested in it'),
  '--timeout': {
    value: 'duration',
    help: 'stop the session with all that it runs after this long, and exit with 124',
    read(text): Partial<RunOptions> {
      const timeoutMs = parseDuration(text) ?? 0;
      if (timeoutMs > 0 && timeoutMs <= LONGEST_TIMEOUT_MS) return { timeoutMs };
      return misuse(`--timeout can't be "${text}". Give ${DURATION_FORMS}, from 1ms to 24d.`);
    },
  },
  '--name': {
    value: 'name',
    help: 'call the session this in `berth ps`, `stop` and `report`',
    read(name): Partial<RunOptions> {
      checkKeptName(name);
      return { name };
    },
  },
  '--report': {
    value: 'file',
    help: "write the session's entry of `berth report --json` to this file when it has ended",
    read: (reportFile) => ({ reportFile: reportFile || misuse('--report needs a file. Give its path.') }),
  },
  '--no-env': { help: "do not add the login shell's environment", read: () => ({ noEnv: true }) },
  '--no-linger': {
    help: 'stop everything that the session leaves, even what is at work or in use',
    read: () => ({ noLinger: true }),
  },
  '--without': {
    value: 'name',
    help: 'keep this variable from the session (repeatable)',
    read(name, { without }): Partial<RunOptions> {
      if (!name || name.includes('=')) misuse('--without takes the name of a variable. Leave out any value.');
      return { without: [...without, name] };
    },
  },
};

/** Options end at `--` or at the first word that is not one: all from there on is the agent's own. */
export function parseRunArguments(words: readonly string[]): RunOptions {
  const { given, rest: argv } = parseLeadingOptions(words, { command: 'berth run', options: RUN_OPTIONS, operands: 0 });
  const program = argv[0] || misuse('there is no command to run. Try `berth run -- claude`.');
  const options: RunOptions = {
    argv,
    adapter: adapterFor(program),
    flags: {},
    noEnv: false,
    noLinger: false,
    without: [],
  };
  for (const { option, value, flag } of given) Object.assign(options, option.read(value, options, flag));
  return options;
}
