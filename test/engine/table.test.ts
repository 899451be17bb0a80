import { expect, test } from 'vitest';
import { matchSpare } from '../../src/engine/spare.js';
import { SPARE_LIST } from '../../src/engine/spare-list.js';
import { ProcessTable } from '../../src/engine/table.js';
import { systemClock } from '../../src/system/clock.js';
import { processes } from '../../src/system/processes.js';
import { Box, until } from '../support/box.js';

const CLASS_PATH = Array.from({ length: 300 }, (_, n) => `/opt/idea/lib/library-number-${n}.jar`).join(':');
const OPENS = Array.from({ length: 80 }, (_, n) => `--add-opens=java.desktop/sun.awt.part${n}=ALL-UNNAMED`);

test.for([
  ['editor', ['-classpath', CLASS_PATH, ...OPENS, 'com.intellij.idea.Main']],
  ['Gradle daemon', ['-cp', CLASS_PATH, 'org.jetbrains.kotlin.daemon.KotlinCompileDaemon']],
])('a Java program is spared as %s though its main class comes after a long class path', async ([label, words]) => {
  const child = new Box().start(['bash', '-c', 'exec -a java sh -c "read -r _" sh "$@"', 'bash', ...words]);
  await until(() => processes.argv(child.pid)[0] === 'java');
  const table = new ProcessTable({ source: processes, clock: systemClock, variables: [] });
  const found = table.scan({ since: processes.stat(child.pid).start, reread: () => false }).get(child.pid);
  expect(matchSpare(found, SPARE_LIST)?.label).toBe(label);
  child.stdin.end();
  await child.done;
});
