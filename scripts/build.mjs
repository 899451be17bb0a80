// Bundles src/ into dist/. With --types it also writes the library's declarations.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: ['koffi'],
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
};
// Each file in src/bin is a bundle of its own, so that a quick command never parses a slow one's code.
const programs = readdirSync('src/bin').map((file) => `src/bin/${file}`);

await Promise.all([
  build({ ...commonjs, entryPoints: programs }),
  build({ ...commonjs, entryPoints: ['src/index.ts'] }),
  build({ ...shared, format: 'esm', entryPoints: ['src/index.ts'], outdir: 'dist' }),
]);
chmodSync('dist/berth.cjs', 0o755);

if (process.argv.includes('--types')) {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' });
}
