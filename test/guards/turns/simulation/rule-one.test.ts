import { mkdtempSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../../../support/box.js';

const SEEDS = Number(process.env.BERTH_TEST_SEEDS ?? 60);

/** It runs as a bundle, so that a fault can be planted in it. */
async function findViolation(seeds: number, plant = (_loaded: { path: string }) => undefined) {
  const outfile = join(mkdtempSync(join(tmpdir(), 'rule-one')), 'rule-one.cjs');
  await build({
    entryPoints: [join(CHECKOUT, 'test/guards/turns/simulation/rule-one.ts')],
    bundle: true,
    platform: 'node',
    outfile,
    define: { 'import.meta.url': '__filename' },
    plugins: [{ name: 'plant', setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, plant) }],
  });
  return createRequire(import.meta.url)(outfile).findViolation(seeds);
}

test('with default limits, Berth acts only when the machine is at risk', async () => {
  expect(await findViolation(SEEDS)).toBeUndefined();
});

test.each([
  [
    'the guard stops early',
    'guards/memory/runaway.ts',
    '> TAKEN_TO_LEFT * room',
    '> room',
    'work that fits was stopped',
  ],
  [
    'the guard asks for no cause',
    'guards/memory/runaway.ts',
    'growth: memory - earlier',
    'growth: memory',
    "user's own shortage",
  ],
  [
    'a steady call counts as racing',
    'guards/turns/decide.ts',
    '({ speed }) => speed > 0);\n  const isRacing',
    '() => true);\n  const isRacing',
    'outside a race',
  ],
  ['the guard never fires', 'guards/memory/guard.ts', 'if (!victim) return', 'return', 'the machine ran out'],
])('it is caught if %s', async (_, file, from, to, violation) => {
  const path = join(CHECKOUT, 'src', file);
  const source = readFileSync(path, 'utf8');
  expect(source).toContain(from);
  const plant = (loaded) => (loaded.path === path ? { contents: source.replace(from, to), loader: 'ts' } : undefined);
  expect(await findViolation(60, plant)).toContain(violation);
});
