// Uses nothing that a Mac lacks. There it runs the real back end, and on Linux the model of macOS.
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { lineage, processes } from '../../src/system/processes.js';
import { MacBox } from '../mac/mac.js';
import { alive, Box, dispose, until } from '../support/box.js';

const macBox = () => (process.platform === 'darwin' ? new Box() : new MacBox());

test("this system's back end reads, and signals, a real process", async () => {
  const script = 'held = Buffer.alloc(2 ** 26, 1); console.log(); setTimeout(() => {}, 60_000)';
  const child = new Box().start([process.execPath, '-e', script, 'a b'], { env: { MARK: 'é=1' } });
  await once(child.stdout, 'data');
  const found = processes.stat(child.pid);
  expect(found).toMatchObject({ ppid: process.pid, sid: child.pid, stopped: false, terminal: 'none' });
  expect(found.rss).toBeGreaterThan(2 ** 26);
  expect(found.threads).toBeGreaterThan(1);
  expect(Math.abs(processes.startedAt(found.start) - Date.now())).toBeLessThan(60_000);
  expect(processes.pids()).toContain(child.pid);
  expect(processes.argv(child.pid).slice(1)).toEqual(['-e', script, 'a b']);
  expect(processes.environment(child.pid, ['MARK'])).toEqual({ MARK: 'é=1' });
  expect(lineage(child.pid).at(-1).pid).toBe(1);

  expect(processes.signal({ pid: child.pid, start: found.start + 1 }, 'SIGKILL')).toBe('gone');
  expect(processes.signal(found, 'SIGTERM')).toBe('sent');
  expect((await child.done).signal).toBe('SIGTERM');
  expect(processes.gone(child.pid)).toBe(true);
});

test('without tags, an orphan of a call goes even with no variables, and a kept process and a bystander stay', async () => {
  const box = macBox();
  const bystander = box.start(['/bin/sleep', '300']);
  box.write('call', '(env -i /bin/sleep 300 & echo $! >orphan)\nberth keep --json -- /bin/sleep 300 >kept\n');
  const agent = '"$BERTH_SHELL" call >/dev/null 2>&1; echo $$ >agent; exec /bin/sleep 300';
  const run = box.start(['berth', 'run', '--no-env', '/bin/sh', '-c', agent]);
  const [pid, orphan] = [await box.pid('agent'), await box.pid('orphan')];
  const kept = JSON.parse(box.read('kept')).pid;
  onTestFinished(() => dispose(kept));
  await until(async () => (await box.json(['ps'])).sessions[0].state === 'running');
  process.kill(pid, 'SIGKILL');
  await run.done;
  expect([orphan, kept, bystander.pid].map(alive)).toEqual([false, true, true]);
});

test('the watchdog stops a call at its cap, and says why', async () => {
  const box = macBox();
  box.write('hog.js', 'held = Buffer.alloc(2 ** 28, 1); setTimeout(() => {}, 60_000)');
  const agent = `"$BERTH_SHELL" -c '"$BERTH_NODE" hog.js'; echo alive`;
  const { stdout, stderr } = await box.berth(['run', '--no-env', '--call-memory', '150M', '/bin/sh', '-c', agent]);
  expect(stdout).toBe('alive\n');
  expect(stderr).toContain("the call's memory limit of 150 MiB");
});
