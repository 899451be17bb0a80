// The table in the architecture page is the rule: a folder of src imports only from the rows below its own.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/box.js';

const SOURCE = join(CHECKOUT, 'src');
const page = readFileSync(join(CHECKOUT, 'docs/internals/architecture.md'), 'utf8');
const table = page.slice(page.indexOf('| Folders | Job |')).split('\n\n')[0];
const ROWS = table.match(/^\| `.*?\|/gm).map((cell) => cell.match(/\w+/g));
const ONE_SYSTEMS_CODE = /^system\/(systems\.js|darwin\/|linux\/|win32\/)/;

const rowOf = (folder: string) => ROWS.findIndex((row) => row.includes(folder));

function forbiddenImports(file: string, text: string): string[] {
  const [folder] = file.split('/');
  const targets = [...text.matchAll(/(?:from |import\(|import )'(\.[^']*)'/g)].map(([, path]) =>
    join(dirname(file), path),
  );
  const isForbidden = (target: string) => {
    const [other, rest] = target.split('/');
    return !!rest && other !== folder && (rowOf(other) <= rowOf(folder) || ONE_SYSTEMS_CODE.test(target));
  };
  return targets.filter(isForbidden).map((target) => `${file} imports ${target}`);
}

test('every folder of src has a row', () => {
  expect(ROWS.flat().sort()).toEqual(readdirSync(SOURCE).filter((name) => !name.endsWith('.ts')));
});

test('no folder imports from its own row or one above, nor the code of one system', () => {
  // Each system's back end is a bundle of its own, whose entry point is in bin.
  const files = readdirSync(SOURCE, { recursive: true }).filter((file) => /^(?!bin\/).*\/.*\.ts$/.test(file));
  expect(files.flatMap((file) => forbiddenImports(file, readFileSync(join(SOURCE, file), 'utf8')))).toEqual([]);
});

test.each(["import { a } from '../cli/a.js';", "await import('../guards/a.js')", "import '../system/linux/a.js';"])(
  'in src/sessions, %s is forbidden',
  (line) => expect(forbiddenImports('sessions/a.ts', line)).toHaveLength(1),
);
