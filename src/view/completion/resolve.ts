import type { Argument, Command, Option } from 'commander';
import { type Offer, offersFor } from './values.js';

/** What may stand where the cursor is. */
export type Wanted =
  | { kind: 'words'; offers: Offer[] /** The `--flag=` that the offers follow. */; prefix?: string }
  | { kind: 'files' }
  | { kind: 'command'; at: number };

const FILE = /^(files?|paths?|dir|directory)$/;
/** Arguments with these names are another command line. */
const COMMAND = /^(command|cmd|target)$/i;

function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)}${command.name()} ` : '';
}

async function valuesOf(command: Command, taker: Option | Argument): Promise<Wanted> {
  const isOption = 'flags' in taker;
  if (FILE.test(isOption ? (/[<[](\w+)/.exec(taker.flags)?.[1] ?? '') : taker.name())) return { kind: 'files' };
  const choices = taker.argChoices?.map((choice): Offer => [choice]);
  return {
    kind: 'words',
    offers: choices ?? (await offersFor(pathOf(command) + (isOption ? taker.long : taker.name()))),
  };
}

/** `words` follow `berth`, and the last is the one being typed. All that it knows of commands comes from `program`. */
export async function resolveWords(program: Command, words: readonly string[]): Promise<Wanted> {
  const help = program.createHelp();
  let command = program;
  let operands = 0;
  let optionsEnded = false;
  let pending: Option | undefined;
  const optionNamed = (flag: string): Option | undefined =>
    command.options.find(({ long, short, required }) => required && (flag === long || flag === short));
  const argument = (): Argument | undefined => {
    const last = command.registeredArguments.at(-1);
    return command.registeredArguments[operands] ?? (last?.variadic ? last : undefined);
  };
  const startsCommand = (word: string): boolean => COMMAND.test(argument()?.name() ?? '') && !/^\d+$/.test(word);

  for (const [index, word] of words.slice(0, -1).entries()) {
    const below = operands === 0 && command.commands.find((one) => [one.name(), ...one.aliases()].includes(word));
    // bash splits `--flag=value` into three words.
    if (pending) pending = word === '=' ? pending : undefined;
    else if (word === '--' && !optionsEnded) optionsEnded = true;
    else if (word.startsWith('-') && !optionsEnded) pending = optionNamed(word);
    else if (below) command = below;
    else if (startsCommand(word)) return { kind: 'command', at: index + 1 };
    else if (word !== 'help' || command.commands.length === 0) operands++;
  }

  const current = words.at(-1) ?? '';
  if (pending) return valuesOf(command, pending);
  if (current.startsWith('-') && !optionsEnded) {
    const [prefix, flag = ''] = /^([^=]+)=/.exec(current) ?? [];
    const option = optionNamed(flag);
    if (!option)
      return {
        kind: 'words',
        offers: help.visibleOptions(command).map((one) => [one.long ?? one.flags, one.description]),
      };
    const wanted = await valuesOf(command, option);
    return wanted.kind === 'words' ? { ...wanted, prefix } : wanted;
  }
  if (operands === 0 && command.commands.length > 0) {
    return { kind: 'words', offers: help.visibleCommands(command).map((one) => [one.name(), one.description()]) };
  }
  const taker = argument();
  if (!taker) return { kind: 'words', offers: [] };
  // `keep` takes something that runs, or else a command.
  const running = taker.name() === 'target' && !optionsEnded ? await valuesOf(command, taker) : undefined;
  const fits = running?.kind === 'words' && running.offers.some(([word]) => word.startsWith(current));
  if (running && (fits || /^\d*$/.test(current))) return running;
  return startsCommand(current) ? { kind: 'command', at: words.length } : valuesOf(command, taker);
}
