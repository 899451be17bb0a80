import { DURATION_FORMS, parseDuration } from '../text/units.js';
import { misuse } from './rules.js';
import type { EnsureOptions } from './types.js';

interface Option {
  value?: string;
  help: string;
  read(value: string, flag: string): Partial<EnsureOptions>;
}

const HELP = 'See `berth broker ensure --help`.';

function duration(value: string, flag: string): number {
  return parseDuration(value) ?? misuse(`${flag} can't be "${value}". Give ${DURATION_FORMS}.`);
}

export const ENSURE_OPTIONS: Record<string, Option> = {
  '--idle': {
    value: 'duration',
    help: 'stop it after this long with no holder and no client (default: 10m)',
    read: (value, flag) => ({ idleMs: duration(value, flag) }),
  },
  '--version': {
    value: 'version',
    help: 'drain and replace a broker that was started with another version',
    read: (version) => ({ version }),
  },
  '--shutdown': {
    value: 'line',
    help: 'send this line on its socket before TERM',
    read: (shutdown) => ({ shutdown }),
  },
  '--timeout': {
    value: 'duration',
    help: 'how long it has to start listening (default: 30s)',
    read: (value, flag) => ({ timeoutMs: duration(value, flag) }),
  },
  '--workspace': {
    value: 'directory',
    help: 'any directory in the workspace (default: the current one)',
    read: (workspace) => ({ workspace }),
  },
  '--json': { help: 'accepted for symmetry: the output is always JSON', read: () => ({}) },
};

/** Options may stand on either side of the name. The command starts after `--`, or at the next word that is not one. */
export function parseEnsureArguments(words: readonly string[]): EnsureOptions {
  const rest = [...words];
  const options: Partial<EnsureOptions> = {};
  for (let word = rest[0]; word !== undefined; word = rest[0]) {
    if (!word.startsWith('-') && options.name !== undefined) break;
    rest.shift();
    if (word === '--') break;
    if (!word.startsWith('-')) options.name = word;
    else {
      const [, flag = '', inline] = /^([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
      const option = ENSURE_OPTIONS[flag] ?? misuse(`\`berth broker ensure\` has no option ${flag}. ${HELP}`);
      if (!option.value && inline !== undefined) misuse(`${flag} takes no value. ${HELP}`);
      const value = option.value && (inline ?? (rest[0] === '--' ? undefined : rest.shift()));
      if (option.value && value === undefined) misuse(`${flag} needs a ${option.value}. ${HELP}`);
      Object.assign(options, option.read(value ?? '', flag));
    }
  }
  return { ...options, name: options.name ?? misuse(`the broker has no name. ${HELP}`), command: rest };
}
