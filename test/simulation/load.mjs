// Bundles the simulation with the real engine, and loads it where it can't reach the real machine.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';
import { build } from 'esbuild';

const here = fileURLToPath(new URL('.', import.meta.url));
const source = join(here, '../../src');
const REPLACED = [
  'base/log/faults.ts',
  'base/log/events.ts',
  'system/repository.ts',
  'system/file-search.ts',
  'base/store/json-file.ts',
];
const HARMLESS_MODULES = ['node:path', 'node:crypto', 'node:url', 'node:events'];
const realRequire = createRequire(import.meta.url);

const REAL = '?real';

function rewrite(texts) {
  function setup(bundler) {
    bundler.onResolve({ filter: /\?real$/ }, ({ path }) => ({ path: path.slice(0, -REAL.length), suffix: REAL }));
    bundler.onLoad({ filter: /\.ts$/ }, ({ path, suffix }) =>
      texts.has(path) && !suffix ? { contents: texts.get(path), loader: 'ts' } : undefined,
    );
  }
  return { name: 'rewrite', setup };
}

/** A stand-in replaces only the exports that it has. */
function withStandIn(file) {
  const standIn = readFileSync(join(here, 'stand-ins', basename(file)), 'utf8');
  return `export * from ${JSON.stringify(join(source, file) + REAL)};\n${standIn}`;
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
  const texts = new Map(REPLACED.map((file) => [join(source, file), withStandIn(file)]));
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
    const error = new Error(`${name} would reach the real machine`);
    trespasses.add(error.stack);
    throw error;
  };
  const guardedRequire = (id) => {
    if (HARMLESS_MODULES.includes(id)) return realRequire(id);
    const forbidden = Object.keys(realRequire(id)).map((key) => [key, forbid(`${id} ${key}`)]);
    // No file exists but those that the model's ports hold.
    return {
      ...Object.fromEntries(forbidden),
      existsSync: () => false,
      lstatSync() {},
      totalmem: () => 2 ** 32,
      homedir: () => '/home',
    };
  };
  const modelProcess = {
    pid: 2,
    platform: 'linux',
    arch: 'x64',
    env: {},
    execPath: '/bin/node',
    uptime: () => 0,
    constrainedMemory: () => 0,
    cpuUsage: () => ({ user: 0, system: 0 }),
    kill: forbid('process.kill'),
  };
  const loaded = { exports: {} };
  const run = compileFunction(outputFiles[0].text, ['module', 'require', 'process', 'setTimeout', 'clearTimeout'], {
    filename: 'simulation.cjs',
  });
  // The round decides when a pass runs, so the scheduler's timer never fires.
  run(
    loaded,
    guardedRequire,
    modelProcess,
    () => ({ unref() {} }),
    () => {},
  );

  return async (...settings) => {
    const result = await loaded.exports.simulate(...settings);
    if (trespasses.size > 0) throw new Error(`The engine went past the model:\n${[...trespasses].join('\n')}`);
    return result;
  };
}

export function describeFailure({ seed, marks, violation, history }, lines = 40) {
  const replay = `To replay it with its whole history: npm run simulate -- 1 ${seed}`;
  return [...history.slice(-lines), `Seed ${seed}, with ${marks}: ${violation}`, replay].join('\n');
}
