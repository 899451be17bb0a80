import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ADAPTERS } from '../../../src/agents/index.js';
import { shownCommand } from '../../../src/base/log/commands/shown.js';
import { storedCommand } from '../../../src/base/log/commands/stored.js';
import { namesOf, ruleFromConfig } from '../../../src/engine/spare.js';
import { SPARE_LIST } from '../../../src/engine/spare-list.js';

// One pass over this much text takes milliseconds, and a pass from each position takes many minutes.
const LENGTH = 1_000_000;
const PIECES = [
  ...['a', '1', ' ', '\n', "'", '"', '\\', '\\"', '`', '$(', '(', ';', '|', '-', '+', '/', ':', '=', '<<a\n', '://'],
  ...['export ', 'A="b" ', 'key', ' --key', 'echo ', 'mysql ', 'set ', 'sudo ', 'sh -c ', 'node_modules/', ' -c a'],
  ...[' app-server', ' --profile=', ' --a', '&& eval ', "\nexec 'a' -c '", "' EXIT\n"],
  '\n        cd -- "$1"\n        eval "',
];
const FRAMES = [
  ['', '!'],
  ['__CODEX_SNAPSHOT_', '!'],
  ['shopt -u promptvars', '!'],
  ['x && eval "', ' && pwd -P >| f'],
];
const mixtures = fc.array(fc.constantFrom(...PIECES), { minLength: 2, maxLength: 4 }).map((some) => some.join(''));
const UNITS = [...PIECES, ...fc.sample(mixtures, { seed: 1, numRuns: 10 })];

/** The limit only turns a hang into a failure: a test runner can't interrupt a pattern that is being matched. */
function expectToFinish(read: (text: string) => unknown, frames = [['', '!']]): void {
  for (const unit of UNITS) {
    for (const [before, after] of frames) {
      const text = before + unit.repeat(LENGTH / unit.length) + after;
      const run = () => runInNewContext('read(text)', { read, text }, { timeout: 20_000 });
      expect(run, JSON.stringify([before, unit])).not.toThrow();
    }
  }
}

test.each([storedCommand, shownCommand].map((form) => [form.name, form] as const))('%s is linear', (_, form) => {
  expectToFinish((text) => {
    const env = { A: text.slice(0, 9), B: text.slice(1), PATH: text };
    form({ argv: ['sh', '-c', text], env, cwd: '/' });
    form({ argv: [text, text], env, isRunning: true });
    form({ argv: ['node', text], env, cwd: '/' });
  });
});

test("the agents' scripts are unwrapped in linear time", () => {
  expectToFinish((text) => ADAPTERS.map(({ unwrap }) => unwrap?.(text)), FRAMES);
});

test('the spare rules are matched in linear time', () => {
  const rules = [...SPARE_LIST, ...ADAPTERS.flatMap(({ daemons = [] }) => daemons), ruleFromConfig('*a*a*a*b')];
  const patterns = new Set(rules.flatMap(({ name, args, unless }) => [name, args, unless]));
  expectToFinish((text) => [namesOf({ name: 'a', argv: [text] }), ...[...patterns].map((one) => one?.test(text))]);
});

test('a name in the config still matches as a glob does', () => {
  const { name } = ruleFromConfig('a*1*b*b');
  expect(['a1bb', 'ax1x1bxbb', 'a1b', 'ab1b', 'a1bbx'].filter((one) => name.test(one))).toEqual(['a1bb', 'ax1x1bxbb']);
});
