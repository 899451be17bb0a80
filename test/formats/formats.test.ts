// The samples are what a release stored. Never edit one: add a folder for a new version, with its migration.
import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { AGENT_NAMES } from '../../src/agents/index.js';
import { alertsFile } from '../../src/alerts/stored.js';
import { parseConfig, settingsFor } from '../../src/base/config/parse.js';
import { BrokerRecordSchema } from '../../src/daemons/brokers/record.js';
import { KeptRecordSchema } from '../../src/daemons/kept/record.js';
import { ownerOfTag, tagOf } from '../../src/engine/marks.js';
import { SessionRecordSchema } from '../../src/sessions/record.js';
import { readReceipt } from '../../src/setup/receipt.js';
import { identify, processes } from '../../src/system/processes.js';
import { decodeTag, encodeTag } from '../../src/system/tag.js';
import { Box } from '../support/box.js';

const sample = (name: string) => readFileSync(new URL(`v1/${name}`, import.meta.url), 'utf8');

test('version 1 records and receipts open whole', () => {
  const [session, broker, receipt] = ['session', 'broker', 'receipt'].map((name) => JSON.parse(sample(`${name}.json`)));
  expect(v.parse(SessionRecordSchema, session)).toMatchObject(session);
  expect(v.parse(BrokerRecordSchema, broker)).toMatchObject(broker);
  expect(readReceipt(new Box().write('receipt.json', sample('receipt.json')))).toMatchObject(receipt);
});

test('version 1 records of kept and lingering processes open whole', () => {
  const records = sample('kept.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(records.map(({ stay }) => stay.kind).sort()).toEqual(['kept', 'lingering']);
  for (const record of records) expect(v.parse(KeptRecordSchema, record)).toMatchObject(record);
});

test.each([
  ['100000000000000000', { kind: 'kept' }],
  ['100000000001234567', { kind: 'broker', mark: 1_234_567 }],
  ['100000000000004242', { kind: 'probe', mark: 4242 }],
  ['224533600000000000', { kind: 'session', session: (22_453_360_000).toString(36) }],
  ['224533600000000077', { kind: 'call', session: (22_453_360_000).toString(36), call: 77 }],
])("the first release's tag %s still names its owner, as does the tag that is written for it now", (digits, owner) => {
  expect(ownerOfTag(decodeTag(digits))).toEqual(owner);
  expect(ownerOfTag(decodeTag(encodeTag(tagOf(owner))))).toEqual(owner);
});

test('a version 1 config opens without a problem', () => {
  const config = parseConfig(sample('config.toml'), 'config.toml', AGENT_NAMES);
  expect(config.problems).toEqual([]);
  expect(settingsFor(config, 'claude')).toMatchObject({ limits: { call_memory: 2 ** 31 }, cleanup: { grace: 1500 } });
});

test('a supervisor takes over a version 1 session, and prints a version 1 log', async () => {
  const box = new Box();
  const { state } = await box.json(['daemon', 'status']);
  const agent = identify(box.start(['sleep', '300']).pid);
  const record = { ...JSON.parse(sample('session.json')), realm: processes.realm(), agent, since: agent.start };
  box.write(`${state}/sessions/${record.id}/session.json`, JSON.stringify(record));
  const entries = ['events.jsonl', 'calls.jsonl'].flatMap((name) => {
    box.write(`${state}/${name}`, sample(name));
    return sample(name)
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  });
  expect(await box.json(['log'])).toEqual(expect.arrayContaining(entries));
  expect((await box.json(['ps'])).sessions).toMatchObject([{ id: record.id, pid: agent.pid, limits: record.caps }]);
});

test("version 1 alerts, their log and a session's totals open whole", async () => {
  const box = new Box();
  const { state } = await box.json(['daemon', 'status']);
  for (const name of ['alerts.json', 'alerts.jsonl']) box.write(`${state}/${name}`, sample(name));
  expect(alertsFile(state).read()).toEqual(JSON.parse(sample('alerts.json')));
  expect(await box.json(['log'])).toEqual([JSON.parse(sample('alerts.jsonl'))]);
  const { totals } = JSON.parse(sample('report.json'));
  box.write(`${state}/reports/${totals.id}.json`, sample('report.json'));
  expect((await box.json(['report', totals.id])).sessions).toEqual([{ ...totals, actions: [] }]);
});
