// Builds the package on `npm install`, `npm pack` and an install from a git URL.
import { execSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';

// A global install from git runs this without the dev dependencies, and with settings that would send a nested
// install to the global prefix.
if (!existsSync('node_modules/esbuild') || !existsSync('node_modules/typescript')) {
  const inherited = /^npm_config_(global|prefix|location|omit|install_links|dry_run)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  execSync('npm ci --include=dev --ignore-scripts --no-audit --no-fund', { env, stdio: ['ignore', 2, 2] });
}
rmSync('dist', { recursive: true, force: true });
process.argv.push('--types');
await import('./build.mjs');
