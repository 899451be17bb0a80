// The samples are what a release stored. Never edit one: add a folder for a new version, with its migration.
import { readFileSync } from 'node:fs';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { AGENT_NAMES } from '../../src/agents/index.js';
import { BrokerRecordSchema } from '../../src/brokers/record.js';
import { parseConfig, settingsFor } from '../../src/config/parse.js';
import { identify, processes } from '../../src/platform/processes.js';
import { SessionRecordSchema } from '../../src/sessions/record.js';
import { readReceipt } from '../../src/setup/receipt.js';
import { Box } from '../support/box.js';

const sample = (name: string) => readFileSync(new URL(`v1/${name}`, import.meta.url), 'utf8');

test('version 1 records and receipts open whole', () => {
  const [session, broker, receipt] = ['session', 'broker', 'receipt'].map((name) => JSON.parse(sample(`${name}.json`)));
  expect(v.parse(SessionRecordSchema, session)).toMatchObject(session);
  expect(v.parse(BrokerRecordSchema, broker)).toMatchObject(broker);
  expect(readReceipt(new Box().write('receipt.json', sample('receipt.json')))).toMatchObject(receipt);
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
