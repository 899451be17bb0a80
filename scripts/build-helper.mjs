// Compiles native/ into dist/native/SYSTEM-MACHINE/, named as `uname -sm` names them.
// With BERTH_ZIG set to zig's path it builds for every system, as a release does. Otherwise cc builds for this one.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { machine, type } from 'node:os';
import { join } from 'node:path';

const WINDOWS = 'Windows_NT-x86_64';
export const ZIG_TARGETS = {
  'Linux-x86_64': 'x86_64-linux-musl',
  'Linux-aarch64': 'aarch64-linux-musl',
  // Node 20 runs on macOS 10.15 and 11, which are older than zig's default.
  'Darwin-x86_64': 'x86_64-macos.10.15',
  'Darwin-arm64': 'aarch64-macos.11.0',
  [WINDOWS]: 'x86_64-windows-gnu',
};
export const C_FLAGS = ['-std=gnu11', '-D_GNU_SOURCE', '-Wall', '-Wextra'];

/** The files that Windows shares with the other systems. */
const PORTABLE = ['fields', 'launch', 'link', 'text'].map((name) => `native/${name}.c`);

export function sourcesIn(folder) {
  return readdirSync(folder)
    .filter((name) => name.endsWith('.c'))
    .map((name) => join(folder, name));
}

function hashFiles(folders) {
  const hash = createHash('sha256');
  const paths = folders.flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)));
  for (const path of paths.sort()) if (statSync(path).isFile()) hash.update(path).update(readFileSync(path));
  return hash.digest('hex');
}

/** Tries each command in turn, unless the program is up to date. Returns what the last one said, if all fail. */
function compile(platform, commands) {
  const folder = join('dist/native', platform);
  const program = join(folder, platform === WINDOWS ? 'berth-call.exe' : 'berth-call');
  const recipeFile = join(folder, 'recipe');
  const recipe = createHash('sha256')
    .update(JSON.stringify([commands, C_FLAGS, hashFiles(['native'])]))
    .digest('hex');
  if (existsSync(program) && existsSync(recipeFile) && readFileSync(recipeFile, 'utf8') === recipe) return undefined;

  mkdirSync(folder, { recursive: true });
  // A running program can be replaced, but not overwritten.
  const draft = program.replace('berth-call', 'draft');
  const sources =
    platform === WINDOWS ? [...sourcesIn('native/windows'), ...PORTABLE, '-municode'] : sourcesIn('native');
  let complaint;
  for (const [compiler, ...flags] of commands) {
    const args = [...flags, ...C_FLAGS, '-O2', ...sources, '-o', draft];
    const { status, error, stderr } = spawnSync(compiler, args, { encoding: 'utf8' });
    if (status === 0) {
      renameSync(draft, program);
      writeFileSync(recipeFile, recipe);
      return undefined;
    }
    complaint = error?.message ?? stderr;
  }
  return complaint;
}

function buildForRelease(zig) {
  for (const [platform, target] of Object.entries(ZIG_TARGETS)) {
    const complaint = compile(platform, [[zig, 'cc', '-target', target, '-Werror', '-s']]);
    if (complaint !== undefined) throw new Error(`The call helper did not build for ${platform}:\n${complaint}`);
  }
}

function buildForThisMachine() {
  const cc = process.env.CC || 'cc';
  // A static program starts sooner, and LD_PRELOAD leaves it alone. Some systems have no static C library.
  const commands = process.platform === 'linux' ? [[cc, '-static', '-s'], [cc]] : [[cc], ['gcc']];
  const complaint = compile(process.platform === 'win32' ? WINDOWS : `${type()}-${machine()}`, commands);
  if (complaint === undefined) return;
  console.error(`berth: the call helper was not built, so the caps per call will be off: ${complaint.trim()}`);
}

export function buildHelper() {
  if (process.env.BERTH_ZIG) buildForRelease(process.env.BERTH_ZIG);
  else buildForThisMachine();
  // Berth makes a new copy of the helper and the agents' integrations whenever this changes.
  writeFileSync('dist/helper-stamp', hashFiles(['dist/native', 'shell', 'integrations']));
}
