// Loaded ahead of each of Berth's bundles. It makes that Node look like one on a Mac, and no other program.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import Module, { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import { basename } from 'node:path';
import { koffiOnMac } from './libsystem.js';
import { procText } from './linux.js';
import { machineMemory } from './memory.js';
import { settings, trace } from './settings.js';

/** Changes the arguments of a function, which keeps its properties, such as `realpathSync.native`. */
function intercept(owner: object, name: string, change: (...args) => unknown[]): void {
  owner[name] = new Proxy(owner[name], { apply: (real, self, args) => Reflect.apply(real, self, change(...args)) });
}

const ONLY_ON_LINUX = /^\/(proc|sys|etc\/machine-id)(\/|$)/;
const hide = (path, ...rest) => [ONLY_ON_LINUX.test(String(path)) ? `/nonexistent${path}` : path, ...rest];
for (const name of 'access lstat mkdir open opendir readdir readFile readlink realpath stat statfs'.split(' ')) {
  intercept(fs, name, hide);
  intercept(fs, `${name}Sync`, hide);
  intercept(fs.promises, name, hide);
}
intercept(fs, 'existsSync', hide);

/** What `mount` prints. Each file system of this machine that can hold a test's files stands for a local disk. */
function mountTable(): string {
  const rows = procText('self/mountinfo').matchAll(/^\S+ \S+ (\d+):(\d+) \S+ (\S+) (r[wo])/gm);
  return [...rows]
    .filter(([, , , at]) => !ONLY_ON_LINUX.test(at) && !/^\/dev($|\/pts)/.test(at))
    .map(([, disk, slice, at, mode]) => {
      return `/dev/disk${disk}s${slice} on ${at} (apfs, local${mode === 'ro' ? ', read-only' : ''})\n`;
    })
    .join('');
}

const APPLE_PROGRAMS = { '/sbin/mount': mountTable, '/usr/bin/getconf': () => `${os.tmpdir()}/\n` };
for (const name of ['spawn', 'spawnSync', 'execFile', 'execFileSync']) {
  intercept(childProcess, name, (program, ...rest) => {
    trace(`program ${basename(program)}`);
    if (!APPLE_PROGRAMS[program]) return [program, ...rest];
    const others = Array.isArray(rest[0]) ? rest.slice(1) : rest;
    const fails = settings().fail?.includes(basename(program));
    return fails ? ['/bin/false', [], ...others] : ['/usr/bin/printf', ['%s', APPLE_PROGRAMS[program]()], ...others];
  });
}

const load = Module._load;
Module._load = (name, ...rest) => (name === 'koffi' ? koffiOnMac : load(name, ...rest));

Object.assign(os, {
  platform: () => 'darwin',
  type: () => 'Darwin',
  release: () => '24.4.0',
  machine: () => (settings().rosetta ? 'x86_64' : 'arm64'),
  totalmem: () => machineMemory().total,
});
process.constrainedMemory = () => 0;
Object.defineProperty(process, 'platform', { value: 'darwin' });
syncBuiltinESMExports();
