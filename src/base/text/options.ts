import { parseArgs } from 'node:util';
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
  const types = Object.entries(options).map(([flag, { value }]) => [
    flag.slice(2),
    { type: value ? 'string' : 'boolean' },
  ]);
  // There are no short options. The parser would split a prompt that starts with a dash into one for each letter.
  const args = words.map((word) => (word.startsWith('--') ? word : 'word'));
  const parsed: Parsed<Option> = { given: [], operands: [], rest: [] };
  for (const token of parseArgs({ args, options: Object.fromEntries(types), strict: false, tokens: true }).tokens) {
    const [word = '', next] = words.slice(token.index, token.index + 2);
    if (token.kind === 'option-terminator') return { ...parsed, rest: words.slice(token.index + 1) };
    if (token.kind === 'option') {
      const flag = token.rawName;
      const option = options[flag] ?? misuse(`\`${command}\` has no option ${flag}`);
      if (!option.value && token.inlineValue) misuse(`${flag} takes no value`);
      const value = token.inlineValue ? token.value : next === '--' ? undefined : next;
      parsed.given.push({
        option,
        flag,
        value: option.value ? (value ?? misuse(`${flag} needs a ${option.value}`)) : '',
      });
    } else if (word.startsWith('-')) misuse(`\`${command}\` has no option ${word.split('=')[0]}`);
    else if (parsed.operands.length < grammar.operands) parsed.operands.push(word);
    else return { ...parsed, rest: words.slice(token.index) };
  }
  return parsed;
}
