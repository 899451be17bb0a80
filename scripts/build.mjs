// Bundles src/ and compiles the call helper into dist/. With --types it also writes the library's declarations.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { buildHelper } from './build-helper.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: ['koffi'],
  metafile: true,
  logLevel: 'warning',
  define: { BERTH_VERSION: JSON.stringify(version) },
};
// Programs are CommonJS because Node 20 starts it several milliseconds sooner than a module.
const commonjs = {
  ...shared,
  format: 'cjs',
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  define: { ...shared.define, 'import.meta.url': '__filename' },
  alias: { 'node:module': './scripts/own-require.mjs' },
};
// Each file in src/bin is a bundle of its own, so that a quick command never parses a slow one's code.
const programs = readdirSync('src/bin').map((file) => `src/bin/${file}`);

/** An agent's descriptor loads some parts on demand, and a bundle that never asks for them should not have to parse them. */
function withoutAgentParts(...parts) {
  const filter = new RegExp(`^\\.\\.?/(${parts.join('|')})\\.js$`);
  const resolve = ({ kind, path }) => (kind === 'dynamic-import' ? { path, external: true } : undefined);
  return { plugins: [{ name: 'without-agent-parts', setup: (bundle) => bundle.onResolve({ filter }, resolve) }] };
}
const cli = 'src/bin/cli.ts';
const withHooks = ['src/bin/hook.ts', 'src/bin/supervisor.ts'];
const light = withoutAgentParts('hook', 'setup', 'checks');

const results = await Promise.all([
  build({ ...commonjs, ...withoutAgentParts('hook'), entryPoints: [cli] }),
  build({ ...commonjs, ...withoutAgentParts('setup', 'checks'), entryPoints: withHooks }),
  build({
    ...commonjs,
    ...light,
    entryPoints: programs.filter((program) => program !== cli && !withHooks.includes(program)),
  }),
  build({ ...commonjs, ...light, entryPoints: ['src/index.ts'] }),
  build({ ...shared, ...light, format: 'esm', entryPoints: ['src/index.ts'], outdir: 'dist' }),
]);
chmodSync('dist/berth.cjs', 0o755);
buildHelper();

// The bundles hold copies of libraries whose licences must travel with them.
const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const libraries = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const licences = [...libraries].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `== ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
});
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licences.join('\n'));

if (process.argv.includes('--types')) {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' });
}
