import type { EnsureOptions } from '../../base/protocol/messages/brokers.js';
import { type OptionDescription, parseLeadingOptions } from '../../base/text/options.js';
import { DURATION_FORMS, parseDuration } from '../../base/text/units.js';
import { misuse } from './rules.js';

interface Option extends OptionDescription {
  read(value: string, flag: string): Partial<EnsureOptions>;
}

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
  const { given, operands, rest } = parseLeadingOptions(words, {
    command: 'berth broker ensure',
    options: ENSURE_OPTIONS,
    operands: 1,
  });
  const options: Partial<EnsureOptions> = {};
  for (const { option, value, flag } of given) Object.assign(options, option.read(value, flag));
  const name = operands[0] ?? misuse('the broker has no name. See `berth broker ensure --help`.');
  return { ...options, name, command: rest };
}
