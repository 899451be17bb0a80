import { readdirSync } from 'node:fs';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { RecordFolder } from '../../../src/base/store/record-folder.js';
import { readReceipt, writeReceipt } from '../../../src/setup/receipt.js';
import { Box } from '../../support/box.js';

const schema = v.object({ version: v.literal(1), mark: v.number(), realm: v.string() });
const NEWER = '{"version":2,"more":true}';

function folderIn(box: Box, directory = box.path('records')) {
  return new RecordFolder({ state: box.cwd, directory, schema, nameOf: ({ mark }) => `${mark}`, subject: 'a record' });
}

test('a corrupt or misnamed record is set aside, and a newer one stays and is logged once', () => {
  const box = new Box();
  const folder = folderIn(box);
  const good = { version: 1, mark: 1, realm: 'boot ns' };
  expect(folder.save(good)).toBe(true);
  box.write('records/2.json', '{"vers');
  box.write('records/3.json', JSON.stringify(good));
  box.write('records/4.json', NEWER);
  for (let round = 0; round < 2; round++) expect(folder.load(() => false)).toEqual([good]);
  expect(folder.save({ ...good, mark: 4 })).toBe(false);
  folder.remove('4');
  expect(readdirSync(box.path('records'))).toEqual(['1.json', '2.json.set-aside', '3.json.set-aside', '4.json']);
  expect(box.read('records/4.json')).toBe(NEWER);
  expect(box.read('events.jsonl').match(/is corrupt|newer Berth/g)).toEqual([
    'is corrupt',
    'is corrupt',
    'newer Berth',
  ]);
});

test('a write that the disk refuses is an answer, not an error', () => {
  const box = new Box();
  expect(folderIn(box, box.write('a-file', '')).save({ version: 1, mark: 1, realm: '' })).toBe(false);
});

test('a corrupt receipt moves only when it is replaced, and a newer one stops the write', () => {
  const box = new Box();
  const receipt = { version: 1, settings: {}, files: [], directories: [] };
  const path = box.write('receipt.json', '{"vers');
  expect([readReceipt(path), box.read(path)]).toEqual([undefined, '{"vers']);
  writeReceipt(path, receipt);
  expect([readReceipt(path), box.read(`${path}.set-aside`)]).toEqual([receipt, '{"vers']);
  box.write(path, NEWER);
  expect(() => writeReceipt(path, receipt)).toThrow('was written by a newer Berth');
  expect(box.read(path)).toBe(NEWER);
});
