import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/box.js';

// layers.test.ts checks which folder imports which. These are the boundaries that no import shows.
const SOURCE = join(CHECKOUT, 'src');
const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith('.ts'));
const outsideSystem = (pattern: RegExp) =>
  files.filter((file) => !file.startsWith('system/') && pattern.test(readFileSync(join(SOURCE, file), 'utf8'))).sort();

test('only src/system asks which system this is', () => {
  expect(files.length).toBeGreaterThan(100);
  expect(outsideSystem(/process\.platform|\b(platform|type)\b[^\n]* from 'node:os'/)).toEqual([]);
});

test('only the reaper signals a process in order to end it', () => {
  expect(outsideSystem(/\.signal\(|\.killAll\(|killByPid|kill\('SIG(KILL|TERM)/)).toEqual([
    'engine/reaper.ts',
    // It passes on a call's own kill by name.
    'guards/reach/deliver.ts',
    'guards/turns/signals.ts',
  ]);
  const pausing = readFileSync(join(SOURCE, 'guards/turns/signals.ts'), 'utf8');
  expect([...new Set(pausing.match(/SIG[A-Z]+/g))]).toEqual(['SIGSTOP', 'SIGCONT']);
});
