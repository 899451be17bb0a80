// Checks the C with the tools that .ci/install-native installs. With --write it formats the files first.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { C_FLAGS, sourcesIn } from './build-helper.mjs';

const tools = join(process.env.BERTH_LAB ?? '/var/cache/berth-lab', 'native/bin');
const files = readdirSync('native', { recursive: true })
  .filter((name) => /\.[ch]$/.test(name))
  .map((name) => join('native', name));
const formatting = process.argv.includes('--write') ? ['-i'] : ['--dry-run', '--Werror'];
// conda-forge's clang-tidy comes without stddef.h and its kin.
const builtIn = execFileSync('cc', ['-print-file-name=include'], { encoding: 'utf8' }).trim();

for (const [program, ...args] of [
  [join(tools, 'clang-format'), ...formatting, ...files],
  ['cc', ...C_FLAGS, '-Werror', '-O2', ...sourcesIn('native'), '-o', '/dev/null'],
  [join(tools, 'clang-tidy'), '--quiet', ...sourcesIn('native'), '--', ...C_FLAGS, '-isystem', builtIn],
]) {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (error) console.error(`${error.message}. Run .ci/install-native.`);
  if (status !== 0) process.exitCode = 1;
}
