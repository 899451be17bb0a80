// The crash run's machine: a copy of the package with a tripwire, a small disk for Berth's state, and the faults.
// It needs a user, mount and pid namespace of its own, which run.mjs makes.
import { execFileSync, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { PACKAGE } from '../../bench/measure.mjs';
import { commandOf, pids } from '../../bench/proc.mjs';

const HERE = new URL('.', import.meta.url).pathname;
export const LINGER_MS = 500;
/** `berth run` becomes a launcher that has its agent's arguments, where the agent itself has bash's. */
export const LAUNCHER = /berth run |^agent\.sh /;

export function createMachine() {
  const root = fs.mkdtempSync(join(tmpdir(), 'c'));
  const at = (name) => join(root, name);
  for (const part of ['dist', 'shell', 'integrations'])
    fs.cpSync(join(PACKAGE, part), at(`package/${part}`), { recursive: true });
  fs.symlinkSync(join(PACKAGE, 'node_modules'), at('package/node_modules'));
  fs.copyFileSync(join(HERE, 'tripwire.cjs'), at('package/dist/tripwire.cjs'));
  for (const bundle of ['supervisor.cjs', 'stand-by.cjs']) {
    fs.renameSync(at(`package/dist/${bundle}`), at(`package/dist/real-${bundle}`));
    fs.writeFileSync(at(`package/dist/${bundle}`), `require('./tripwire.cjs'); require('./real-${bundle}');`);
  }
  for (const name of ['bin', 'disk', 'work']) fs.mkdirSync(at(name));
  fs.symlinkSync(at('package/dist/berth.cjs'), at('bin/berth'));
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=8m', 'none', at('disk')]);
  const state = at('disk/berth');
  fs.mkdirSync(state);
  // A nested launcher that is still starting when its session ends is at work, and stays for the time to finish.
  const cleanup = `grace = "200ms"\nlinger = "${LINGER_MS}ms"\nfinish = "3s"`;
  fs.writeFileSync(join(state, 'config.toml'), `[cleanup]\n${cleanup}\n`);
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
  const list = (directory) => (quietly(() => fs.readdirSync(directory)) ?? []).map((name) => join(directory, name));
  const read = (file) => quietly(() => fs.readFileSync(file, 'utf8')) ?? '';
  const sessionFolders = () => list(state).flatMap((folder) => list(join(folder, 'sessions')));
  const keptRecords = () => list(state).flatMap((folder) => list(join(folder, 'kept/records')));
  const note = (...words) => fs.appendFileSync(env.JOURNAL, `${words.join(' ')}\n`);

  return {
    note,
    start,
    /** Of the round's root sessions. */
    launchers: [],
    berth: (...args) =>
      quietly(() => JSON.parse(execFileSync('berth', [...args, '--json'], { env, cwd: at('work'), stdio: 'pipe' }))),
    /** The namespace holds only this run's processes. */
    find: (pattern) => pids().filter((pid) => pattern.test(commandOf(pid))),
    kill: (pid, signal = 'SIGKILL') => pid && quietly(() => process.kill(pid, signal)),
    isFrozen: (pid) => /^State:\s+T/m.test(read(`/proc/${pid}/status`)),
    journal: () =>
      read(env.JOURNAL)
        .split('\n')
        .filter(Boolean)
        .map((line) => line.split(' ')),
    recordOf(session) {
      const folder = sessionFolders().find((one) => basename(one) === session);
      return quietly(() => JSON.parse(read(join(folder, 'session.json'))));
    },
    hasKeptRecord: (mark) => keptRecords().some((file) => basename(file) === `${mark}.json`),
    socketOf: (name) => `${env.JOURNAL}.${name}`,
    /** The wrappers of running calls, as their call files name them, each with the agent that waits for it. */
    wrappers: () =>
      sessionFolders()
        .flatMap((folder) => list(join(folder, 'calls')).map(read))
        .flatMap((text) => {
          const pid = /^end /m.test(text) ? undefined : /^start (\d+)/.exec(text)?.[1];
          // The pid in an old file may be another process's by now.
          const parent = /^PPid:\s+(\d+)/m.exec(read(`/proc/${pid}/status`))?.[1];
          const agent = parent && /^\S*bash \S*agent\.sh (\S+)/.exec(commandOf(parent))?.[1];
          return agent && !/^\S*bash \S*agent\.sh|berth\S* keep \d|^sleep|^grep/.test(commandOf(pid))
            ? [{ pid: Number(pid), agent }]
            : [];
        }),
    clearJournal: () => fs.writeFileSync(env.JOURNAL, ''),
    armTripwire: (writes) => fs.writeFileSync(at('tripwire'), String(writes)),
    isTripwireArmed: () => fs.existsSync(at('tripwire')),
    /** True if it had not fired. */
    disarmTripwire: () => quietly(() => fs.rmSync(at('tripwire')) ?? true) ?? false,
    fillDisk: () => quietly(() => fs.writeFileSync(at('disk/filler'), Buffer.alloc(9 << 20))),
    freeDisk: () => fs.rmSync(at('disk/filler'), { force: true }),
    deleteState() {
      for (const folder of sessionFolders()) note('record', 'deleted', basename(folder));
      for (const file of keptRecords()) note('record', 'deleted', basename(file, '.json'));
      // Without BERTH_HOME, the config and the helper's copy lie outside the state.
      for (const name of fs.readdirSync(state).filter((name) => name !== 'config.toml' && name !== 'helper')) {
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
