// Bundles the simulation with the real engine, and loads it where it can't reach the real machine.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';
import { build } from 'esbuild';

const here = fileURLToPath(new URL('.', import.meta.url));
const source = join(here, '../../src');
const REPLACED = ['base/log/faults.ts', 'base/log/events.ts', 'system/working-directory.ts', 'system/repository.ts'];
const HARMLESS_MODULES = ['node:path', 'node:crypto', 'node:url'];
const realRequire = createRequire(import.meta.url);

function rewrite(texts) {
  const setup = (bundler) =>
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => texts.get(path) && { contents: texts.get(path), loader: 'ts' });
  return { name: 'rewrite', setup };
}

function withFault({ file, from, to }) {
  const pieces = readFileSync(join(source, file), 'utf8').split(from);
  if (pieces.length !== 2) {
    throw new Error(`src/${file} has \`${from}\` ${pieces.length - 1} times, and not once. Update planted-faults.mjs.`);
  }
  return pieces.join(to);
}

/** Returns `simulate` of round.ts. With a planted fault, the engine's source is changed on its way into the bundle. */
export async function loadSimulation(fault) {
  const standIn = (file) => readFileSync(join(here, 'stand-ins', basename(file)), 'utf8');
  const texts = new Map(REPLACED.map((file) => [join(source, file), standIn(file)]));
  if (fault) texts.set(join(source, fault.file), withFault(fault));
  const { outputFiles } = await build({
    entryPoints: [join(here, 'round.ts')],
    bundle: true,
    write: false,
    platform: 'node',
    format: 'cjs',
    define: { 'import.meta.url': JSON.stringify(import.meta.url) },
    plugins: [rewrite(texts)],
  });

  // The engine swallows some errors, so each use of the real machine is also remembered.
  const trespasses = new Set();
  const forbid = (name) => () => {
    trespasses.add(name);
    throw new Error(`${name} would reach the real machine`);
  };
  const guardedRequire = (id) =>
    HARMLESS_MODULES.includes(id)
      ? realRequire(id)
      : Object.fromEntries(Object.keys(realRequire(id)).map((key) => [key, forbid(`${id} ${key}`)]));
  const modelProcess = {
    pid: 2,
    platform: 'linux',
    arch: 'x64',
    env: {},
    uptime: () => 0,
    kill: forbid('process.kill'),
  };
  const loaded = { exports: {} };
  const run = compileFunction(outputFiles[0].text, ['module', 'require', 'process'], { filename: 'simulation.cjs' });
  run(loaded, guardedRequire, modelProcess);

  return async (sessions, seed) => {
    const result = await loaded.exports.simulate(sessions, seed);
    if (trespasses.size > 0) throw new Error(`The engine went past the model, to ${[...trespasses].join(', ')}.`);
    return result;
  };
}

export function describeFailure({ seed, marks, violation, history }, lines = 40) {
  const replay = `To replay it with its whole history: npm run simulate -- 1 ${seed}`;
  return [...history.slice(-lines), `Seed ${seed}, with ${marks}: ${violation}`, replay].join('\n');
}
