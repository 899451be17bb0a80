// The crash run's machine: a copy of the package with a tripwire, a small disk for Berth's state, and the faults.
// It needs a user, mount and pid namespace of its own, which run.mjs makes.
import { execFileSync, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PACKAGE } from '../../bench/measure.mjs';
import { commandOf, pids } from '../../bench/proc.mjs';

const HERE = new URL('.', import.meta.url).pathname;

export function createMachine() {
  const root = fs.mkdtempSync(join(tmpdir(), 'c'));
  const at = (name) => join(root, name);
  for (const part of ['dist', 'shell']) fs.cpSync(join(PACKAGE, part), at(`package/${part}`), { recursive: true });
  fs.symlinkSync(join(PACKAGE, 'node_modules'), at('package/node_modules'));
  fs.copyFileSync(join(HERE, 'tripwire.cjs'), at('package/dist/tripwire.cjs'));
  fs.renameSync(at('package/dist/supervisor.cjs'), at('package/dist/real-supervisor.cjs'));
  fs.writeFileSync(at('package/dist/supervisor.cjs'), "require('./tripwire.cjs'); require('./real-supervisor.cjs');");
  for (const name of ['bin', 'disk', 'work']) fs.mkdirSync(at(name));
  fs.symlinkSync(at('package/dist/berth.cjs'), at('bin/berth'));
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=8m', 'none', at('disk')]);
  const state = at('disk/berth');
  fs.mkdirSync(state);
  fs.writeFileSync(join(state, 'config.toml'), '[cleanup]\ngrace = "200ms"\n');
  const env = {
    HOME: root,
    BERTH_HOME: state,
    JOURNAL: at('journal'),
    PATH: `${at('bin')}:${HERE}:${process.env.PATH}`,
  };
  const start = (argv) => spawn(argv[0], argv.slice(1), { env, cwd: at('work'), stdio: 'ignore', detached: true });
  const quietly = (action) => {
    try {
      return action();
    } catch {}
  };

  return {
    start,
    /** Of the round's root sessions. A nested one is a command of its parent, which would fail if it were killed. */
    launchers: [],
    berth: (...args) =>
      quietly(() => JSON.parse(execFileSync('berth', [...args, '--json'], { env, cwd: at('work'), stdio: 'pipe' }))),
    /** The namespace holds only this run's processes. */
    find: (pattern) => pids().filter((pid) => pattern.test(commandOf(pid))),
    kill: (pid) => pid && quietly(() => process.kill(pid, 'SIGKILL')),
    journal: () =>
      (quietly(() => fs.readFileSync(env.JOURNAL, 'utf8')) ?? '')
        .split('\n')
        .filter(Boolean)
        .map((line) => line.split(' ')),
    clearJournal: () => fs.writeFileSync(env.JOURNAL, ''),
    armTripwire: (writes) => fs.writeFileSync(at('tripwire'), String(writes)),
    /** True if it had not fired. */
    disarmTripwire: () => quietly(() => fs.rmSync(at('tripwire')) ?? true) ?? false,
    fillDisk: () => quietly(() => fs.writeFileSync(at('disk/filler'), Buffer.alloc(9 << 20))),
    freeDisk: () => fs.rmSync(at('disk/filler'), { force: true }),
    deleteState() {
      for (const name of fs.readdirSync(state).filter((name) => name !== 'config.toml')) {
        quietly(() => fs.rmSync(join(state, name), { recursive: true, force: true }));
      }
    },
    /** Starts a command under a pid that has just been given up, if nothing else takes it first. */
    startAs(pid, argv) {
      fs.writeFileSync('/proc/sys/kernel/ns_last_pid', String(pid - 1));
      return start(argv).pid === pid;
    },
  };
}
