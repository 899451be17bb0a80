import fc from 'fast-check';
import { type ParseError, parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import type { Entry } from '../../src/setup/description.js';
import { withEntries, withoutEntries } from '../../src/setup/settings.js';

const directory = '/home/u/.local/share/berth';
const group = { hooks: [{ type: 'command', command: `${directory}/berth hook x` }] };
const entries: Entry[] = [
  { at: ['env', 'PREFIX'], set: `${directory}/prefix` },
  { at: ['hooks', 'Start'], append: group },
  { at: ['hooks', 'End'], append: group },
];
const install = (text, receipt = undefined, wanted = entries) =>
  withEntries({ text, entries: wanted, receipt, directory });
const uninstall = (text, receipt) => withoutEntries({ text, entries, receipt, directory });

function read(text: string) {
  const errors: ParseError[] = [];
  const value = parse(text.replace('\ufeff', ''), errors, { allowTrailingComma: true });
  expect(errors, text).toEqual([]);
  return value;
}

const other = { hooks: [{ type: 'command', command: 'other' }] };
const settings = fc.record(
  {
    model: fc.constant('m'),
    env: fc.constantFrom({ A: '1' }, { PREFIX: '/mine', B: 'é' }),
    hooks: fc.constantFrom({ Start: [other] }, { Stop: [other], End: [other, other] }),
    z: fc.constant([]),
  },
  { requiredKeys: [] },
);
const gap = fc.constantFrom('', '', '', ' ', '\n', '\n    ', '\r\n\t', '/* c, ] */', ' // c }\n');
/** The same settings as people lay them out: any blanks and comments between the tokens, and trailing commas. */
const saved = fc
  .tuple(settings, fc.infiniteStream(gap), fc.boolean(), fc.constantFrom('', '\ufeff'))
  .map(([value, gaps, trailing, mark]) => {
    const json = trailing ? JSON.stringify(value).replace(/(?<![[{])(?=[\]}])/g, ',') : JSON.stringify(value);
    return { value, text: mark + json.replace(/"[^"]*"|./g, (token) => gaps.next().value + token) };
  });
const comments = (text: string) => text.match(/\/\* c, \] \*\/|\/\/ c \}/g);

test('in any layout, setup adds only its entries, once, and undo takes only them out', () => {
  const holds = fc.property(saved, ({ value, text }) => {
    const { text: after, receipt } = install(text);
    const hooks: Record<string, unknown[]> = value.hooks ?? {};
    expect(read(after)).toEqual({
      ...value,
      env: { ...value.env, PREFIX: `${directory}/prefix` },
      hooks: { ...hooks, Start: [...(hooks.Start ?? []), group], End: [...(hooks.End ?? []), group] },
    });
    expect(comments(after)).toEqual(comments(text));
    const again = install(after, receipt);
    expect(again.text).toBe(after);
    expect(uninstall(after, again.receipt)).toBe(text);

    const edited = uninstall(`${after}\n// edited\n`, receipt);
    expect(read(edited)).toEqual(value);
    expect(comments(edited)).toEqual(comments(text));
  });
  fc.assert(holds, { seed: 5, numRuns: 400 });
});

test('new entries follow the indentation and line ends of the file', () => {
  const before = '{\r\n\t"env": {\r\n\t\t"A": "1" // why\r\n\t}\r\n}\r\n';
  const after = `{\r\n\t"env": {\r\n\t\t"A": "1", // why\r\n\t\t"PREFIX": "${directory}/prefix"\r\n\t}\r\n}\r\n`;
  expect(install(before, undefined, entries.slice(0, 1)).text).toBe(after);
  expect(install(undefined).text).toBe(`${JSON.stringify(read(install('{}').text), null, 2)}\n`);
});

test.each(['', '\n', '// only a comment', '{}', '{"env": {}, "hooks": {"Start": []}}', '{"env":{"A":"1"},"env":{}}'])(
  '%j is set up and restored',
  (before) => {
    const { text, receipt } = install(before);
    expect(read(text).env.PREFIX).toBe(`${directory}/prefix`);
    expect(uninstall(text, receipt)).toBe(before);
  },
);

test('an upgrade changes an entry where it stands, drops an old one, and can still be undone', () => {
  const before = JSON.stringify({ env: { PREFIX: '/mine' } }, null, 4);
  const first = install(before);
  const changed = read(first.text);
  changed.hooks.Start.push(other);
  const newer: Entry[] = [
    { at: ['env', 'PREFIX'], set: `${directory}/prefix2` },
    { at: ['hooks', 'Start'], append: { ...group, matcher: '*' } },
  ];
  const second = install(JSON.stringify(changed), first.receipt, newer);
  expect(read(second.text).hooks).toEqual({ Start: [{ ...group, matcher: '*' }, other] });
  expect(read(uninstall(second.text, second.receipt))).toEqual({ env: { PREFIX: '/mine' }, hooks: { Start: [other] } });
  const direct = install(first.text, first.receipt, newer);
  expect(uninstall(direct.text, direct.receipt)).toBe(before);
});

test("undo keeps a hook that the user added to Berth's group, and a value that the user changed", () => {
  const { text, receipt } = install(undefined);
  const changed = read(text);
  changed.hooks.Start[0].hooks.push(other.hooks[0]);
  changed.env.PREFIX = '/theirs';
  expect(read(uninstall(JSON.stringify(changed), receipt))).toEqual({
    env: { PREFIX: '/theirs' },
    hooks: { Start: [other] },
  });
});

test('undo needs no receipt', () => {
  expect(uninstall(install('{\n  "model": "m"\n}\n').text, undefined)).toBe('{\n  "model": "m"\n}\n');
});
