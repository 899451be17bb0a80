import { expect, test } from 'vitest';
import { prepare } from '../../src/agents/codex/prepare.js';
import { compact } from '../../src/base/envfile/compact.js';
import { parse, render } from '../../src/base/envfile/parse.js';
import { looksSecret } from '../../src/base/text/secrets.js';
import { expandGlob, globRoot } from '../../src/env/freshness/glob.js';
import { scanStartupFiles } from '../../src/env/freshness/scan.js';
import { parseLine } from '../../src/env/freshness/statements.js';
import { TraceReader } from '../../src/env/freshness/trace.js';
import { expandWord } from '../../src/env/freshness/words.js';
import { mergePath } from '../../src/env/merge/path.js';
import { isInternal, matchesAny } from '../../src/env/names.js';
import { AnswerReader } from '../../src/env/probe/answer.js';
import { Box } from '../support/box.js';

// These tests measure no time. Their inputs are so large that work which grows with the square takes minutes or more.

const OPENERS = ['', 'export A=', 'export A="', '. /', "source '/", 'A=${B:-', "A=$'", 'exit', 'cat <<E\n', '# '];
const UNITS = [
  ...'a \t\r\n"\'`\\$({[*,=:~;|&<!',
  ...[
    '${',
    '$(',
    '$A',
    '${A:-',
    '{a,b}',
    '\\"',
    "'\\''",
    'A="b" ',
    'set a ',
    'if ',
    '-f /a ',
    '"$(cat ',
    'a=(',
    '<<a ',
  ],
];

/** Each opener, then each unit repeated to this length, then a character that spoils the match. */
function* repetitive(length: number, openers = OPENERS) {
  for (const opener of openers) for (const unit of UNITS) yield `${opener}${unit.repeat(length / unit.length)}\x01`;
}

test('env files are parsed and compacted without a loss', () => {
  for (const text of repetitive(200_000, ['', 'export A=', 'export A="', 'exit'])) {
    const { statements, rejected } = parse(text);
    expect(render(statements).length + rejected.length).toBe(text.length);
    expect(compact(statements).length).toBeLessThanOrEqual(statements.length);
  }
}, 120_000);

test('an env file of many long lines that differ only at their ends is compacted', () => {
  const line = (index) => `export A='${'a'.repeat(16_400)}${10_000 + index}'\n`;
  const text = Array.from({ length: 2000 }, (_, index) => line(index)).join('');
  expect(render(compact(parse(text).statements))).toBe(line(1999));
});

test("Codex's config is searched for its environment policy past any text", () => {
  const box = new Box();
  for (const unit of ['\r', 'inherit ', '#', ' ']) {
    box.write('config.toml', unit.repeat(1_000_000));
    const launch = { argv: ['codex', 'exec'], env: { CODEX_HOME: box.cwd }, cwd: box.cwd, notices: [] };
    prepare(launch);
    expect([launch.argv, launch.env.BASH_ENV]).toEqual([['codex', 'exec'], '$BERTH_CODEX/hook.sh']);
  }
});

test('a line of an rc gives no more words than it has', () => {
  for (const line of repetitive(1900)) {
    const words = parseLine(line).flatMap((statement) => statement.words);
    expect(words.length, line.slice(0, 20)).toBeLessThanOrEqual(line.length);
  }
});

test('a word has a bounded number of meanings', () => {
  const bindings = new Map([['A', Array.from({ length: 32 }, (_, index) => `${index}`)]]);
  for (const word of repetitive(1900, ['', '{', '${B:-'])) expect(expandWord(word, bindings).length).toBeLessThan(33);
  expect(expandWord('$A'.repeat(500_000), bindings)).toHaveLength(1);
});

test('a long rc is read to its end in turns, and no further than the deadline', async () => {
  const box = new Box();
  const rc = box.write('rc', `${[...repetitive(1900)].join('\n')}\nLAST=1\n`);
  let turns = 0;
  const timer = setInterval(() => turns++, 0);
  const scan = await scanStartupFiles([rc], { HOME: box.home }, box.cwd, new AbortController().signal);
  clearInterval(timer);
  expect([scan.origins.has('LAST'), turns > 1]).toEqual([true, true]);
  const late = await scanStartupFiles([rc], { HOME: box.home }, box.cwd, AbortSignal.abort());
  expect([late.origins.size, late.unresolved.length]).toEqual([0, 1]);
});

test('a pattern with many stars is matched against a long name', async () => {
  const box = new Box();
  const path = box.write('a'.repeat(200), '');
  expect(await expandGlob(box.path('*a*a*b'))).toEqual([]);
  expect(await expandGlob(box.path('*a*a*[!b]'))).toEqual([path]);
  // With more stars than that, every name is tracked.
  expect(await expandGlob(box.path(`${'*a'.repeat(40)}*b`))).toEqual([path]);
  const brackets = `/${'['.repeat(1_000_000)}`;
  expect(globRoot(`${brackets}/*`)).toBe(brackets);
});

test('a trace and an answer are read past any text', () => {
  const trace = new TraceReader('/home');
  for (const line of repetitive(8000)) trace.push(Buffer.from(`${line}\n`));
  for (let chunks = 0; chunks < 5000; chunks++) trace.push(Buffer.alloc(8192, 'a'));
  trace.push(Buffer.from('\n+ . /last\n'));
  expect(trace.sourced).toContain('/last');

  const answer = new AnswerReader();
  for (let chunks = 0; chunks < 200_000; chunks++) answer.push(Buffer.from('aaaaaaaa='));
  answer.push(Buffer.from('\0K=1\0BERTH_PROBE_END=final\0'));
  expect(answer.exported.values.get('K')).toBe('1');
});

test('long names, values and lists of directories are handled', () => {
  for (const unit of ['_', 'A_', '_P9K_', 'LD_', 'KEYA']) {
    const name = unit.repeat(300_000);
    expect([isInternal(name), looksSecret(name), matchesAny([`${'*_'.repeat(40)}*b`], name)]).toEqual([
      true,
      false,
      false,
    ]);
  }
  const entries = (prefix) => Array.from({ length: 200_000 }, (_, index) => `/${prefix}${index}`);
  expect(mergePath(entries('a'), ['/bin', ...entries('b')], ['/bin', ...entries('c')])).toHaveLength(600_001);
});
