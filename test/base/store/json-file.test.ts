import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { JsonFile } from '../../../src/base/store/json-file.js';
import { LeftFiles } from '../../../src/guards/disk/left-files.js';
import { saveEnding } from '../../../src/sessions/telling/endings.js';
import { Box } from '../../support/box.js';

const Schema = v.object({ version: v.literal(1), count: v.number() });
const NEWER = '{"version":2,"more":true}';

test.each(['{"version":1,"cou', '{"version":1,"count":"many"}', '', 'null'])(
  '%j is set aside whole, and logged',
  (text) => {
    const box = new Box();
    const file = new JsonFile(box.write('state.json', text), Schema);
    expect(file.read()).toBeUndefined();
    file.write({ count: 1 });
    expect([file.read(), box.read('state.json.set-aside')]).toEqual([{ version: 1, count: 1 }, text]);
    expect(box.read('events.jsonl')).toContain('state.json is corrupt');
    file.write(undefined);
    expect(existsSync(box.path('state.json'))).toBe(false);
  },
);

test("a newer release's file is neither replaced nor removed", () => {
  const box = new Box();
  const file = new JsonFile(box.write('state.json', NEWER), Schema);
  expect(file.read()).toBeUndefined();
  for (const content of [{ count: 1 }, undefined]) file.write(content);
  expect(box.read('state.json')).toBe(NEWER);
});

test('that holds for the files in RAM and for the endings', () => {
  const box = new Box();
  const files = ['files-in-memory.json', 'endings.json'].map((name) => box.write(name, NEWER));
  new LeftFiles(box.cwd, () => true).add([{ path: '/a', size: 2 ** 21, session: 's', call: 'c', from: 0, to: 1 }]);
  saveEnding(box.cwd, {
    kind: 'k',
    workspace: 'w',
    conversations: [],
    realm: '',
    programs: [{ name: 'a', ports: [] }],
  });
  expect(files.map((file) => box.read(file))).toEqual([NEWER, NEWER]);
});
