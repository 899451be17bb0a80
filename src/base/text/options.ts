import { BerthError } from '../../system/errors.js';

export interface OptionDescription {
  /** What the option's value is called in the help. An option without one is a switch. */
  value?: string;
  help: string;
}

interface Grammar<Option> {
  /** As the user types it, such as `berth run`. */
  command: string;
  options: Readonly<Record<string, Option>>;
  /** How many plain words may stand among the options. The next one starts the user's own command. */
  operands: number;
  /** What `--` means straight after an option that needs a value. */
  dashesAfterOption: 'value' | 'missing value';
}

interface Parsed<Option> {
  given: { option: Option; flag: string; value: string }[];
  operands: string[];
  /** The user's own command, untouched. */
  rest: string[];
}

/**
 * Reads the options that come before a user's own command. The commands that use this run at every launch, and
 * loading commander would add 7 ms to each.
 */
export function parseLeadingOptions<Option extends OptionDescription>(
  words: readonly string[],
  grammar: Grammar<Option>,
): Parsed<Option> {
  const { command, options } = grammar;
  const misuse = (problem: string): never => {
    throw new BerthError('usage', `${problem}. See \`${command} --help\`.`);
  };
  const { given, operands, rest }: Parsed<Option> = { given: [], operands: [], rest: [...words] };
  const takeValue = (): string | undefined =>
    rest[0] === '--' && grammar.dashesAfterOption === 'missing value' ? undefined : rest.shift();

  for (let word = rest[0]; word !== undefined; word = rest[0]) {
    if (!word.startsWith('-') && operands.length === grammar.operands) break;
    rest.shift();
    if (word === '--') break;
    if (!word.startsWith('-')) {
      operands.push(word);
      continue;
    }
    const [, flag = '', inline] = /^([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const option = options[flag] ?? misuse(`\`${command}\` has no option ${flag}`);
    if (!option.value && inline !== undefined) misuse(`${flag} takes no value`);
    const value = option.value ? (inline ?? takeValue() ?? misuse(`${flag} needs a ${option.value}`)) : '';
    given.push({ option, flag, value });
  }
  return { given, operands, rest };
}
