// The manual and the program name the same commands, flags, config keys and exports.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, PACKAGE } from '../support/box.js';
import { blocksIn, codeSpansIn, rowsOf, textOf, USER_PAGES } from './pages.js';

/** The manual says once that these go with every command, or every one that reports. */
const COMMON_FLAGS = ['-h', '--help', '--json'];

/** Each command and each of its flags, as in `berth broker logs` and `berth broker logs --follow`. */
async function termsInHelp(box: Box, path: string[] = []): Promise<string[]> {
  const command = ['berth', ...path].join(' ');
  const { stdout } = await box.berth([...path, '--help']);
  const flags = (stdout.match(/(?<=^ {2})(-\w, )?--[\w-]+/gm) ?? []).flatMap((forms) => forms.split(', '));
  const terms = [command, ...flags.map((flag) => `${command} ${flag}`)];
  // An unknown word gives the help of the command above it, which would be walked for ever.
  expect(stdout).toContain(`Usage: ${command}`);
  for (const name of subcommandsIn(stdout)) terms.push(...(await termsInHelp(box, [...path, name])));
  return terms;
}

/** Only the top of the help groups its commands under headings of its own. */
function subcommandsIn(help: string): string[] {
  const heading = help.startsWith('Usage: berth [') ? /^(?!Options).*:\n/ : /^Commands:\n/;
  const lists = help.split('\n\n').filter((paragraph) => heading.test(paragraph));
  return lists.flatMap((list) => list.match(/(?<=^ {2})(?!help )[a-z]+/gm) ?? []);
}

/** The flags of a command line, without those of a command that it runs. */
const flagsIn = (line: string) => line.split(/ --(?: |$)| [|>#]/)[0].match(/(?<![^ [])--?[a-zA-Z][\w-]*/g) ?? [];

test('the reference has every command and flag, and no page has one that the program lacks', async () => {
  const terms = await termsInHelp(new Box());
  expect(terms).toEqual(expect.arrayContaining(['berth broker logs --follow', 'berth ps -a']));
  const isGroup = (command: string) => terms.some((term) => term.match(`^${command} [a-z]`));
  /** Gives the words that name the command, up to the first that is an argument. */
  function commandIn(line: string): string {
    let command = 'berth';
    for (const word of line.split(' ').slice(1)) {
      if (!isGroup(command) || !/^[a-z]+$/.test(word)) break;
      command += ` ${word}`;
    }
    return command;
  }

  // In the reference, a flag belongs to the last command before it.
  const documented = new Set<string>();
  let command: string;
  for (const span of rowsOf(textOf('docs/commands.md'), 'Command or flag').flatMap(([cell]) => codeSpansIn(cell))) {
    if (span.startsWith('berth')) command = commandIn(span);
    for (const term of [command, ...flagsIn(span).map((flag) => `${command} ${flag}`)]) documented.add(term);
  }
  const needsNoRow = (term: string) => COMMON_FLAGS.includes(term.split(' ').at(-1)) || isGroup(term);
  expect(terms.filter((term) => !documented.has(term) && !needsNoRow(term))).toEqual([]);
  expect([...documented].filter((term) => !terms.includes(term))).toEqual([]);

  const uses = USER_PAGES.map(textOf)
    .flatMap((text) => [...codeSpansIn(text), ...blocksIn(text, 'sh').flatMap((block) => block.split('\n'))])
    .filter((line) => line.startsWith('berth '))
    .map((line) => line.replace(/^(berth run\b.*?) (claude|codex)\b.*/, '$1'))
    .flatMap((line) => [commandIn(line), ...flagsIn(line).map((flag) => `${commandIn(line)} ${flag}`)]);
  expect(uses).toContain('berth log --no-calls');
  expect(uses.filter((term) => !terms.includes(term))).toEqual([]);
});

test('the table of keys has every key with its default, and no page has another', async () => {
  const { settings } = await new Box().json(['config']);
  const defaults = Object.fromEntries(settings.map(({ key, text }) => [`\`${key}\``, `\`${text}\``]));
  const table = Object.fromEntries(rowsOf(textOf('docs/config.md'), 'Key').map(([key, fallback]) => [key, fallback]));
  expect(table).toEqual({ ...defaults, '`brokers.memory`': 'By the machine', '`notify.on`': 'Every kind' });

  const keys: string[] = settings.map(({ key }) => key);
  const sections = new Set(keys.map((key) => key.split('.')[0]));
  const named = USER_PAGES.flatMap((page) => codeSpansIn(textOf(page)))
    .flatMap((span) => span.match(/^\w+\.\w+/) ?? [])
    .filter((key) => sections.has(key.split('.')[0]));
  expect(named.filter((key) => !keys.includes(key))).toEqual([]);
});

test('every example of a config is valid', async () => {
  const box = new Box();
  const examples = USER_PAGES.flatMap((page) => blocksIn(textOf(page), 'toml'));
  expect(examples.length).toBeGreaterThan(3);
  for (const example of examples) {
    box.config(example);
    expect((await box.json(['config'])).problems, example).toEqual([]);
  }
});

test("the library's table has exactly what the package exports", async () => {
  const script = 'console.log(JSON.stringify(Object.keys(require(process.argv[1]))))';
  const { stdout } = await new Box().run(['node', '-e', script, join(PACKAGE, 'dist/index.cjs')]);
  const names = rowsOf(textOf('docs/commands.md'), 'Export').flatMap(([cell]) => cell.match(/(?<=`)\w+/g));
  expect([...new Set(names)].sort()).toEqual(JSON.parse(stdout).sort());
});
