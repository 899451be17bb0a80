import { readdirSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { memorySampler } from '../../src/reports/peak-memory.js';
import { removeOldTotals, storedIds } from '../../src/reports/stored.js';
import { reportLines } from '../../src/view/report-lines.js';
import { Box, PACKAGE, until } from '../support/box.js';
import { startSession } from '../support/scenario.js';

const FIELDS = 'id agent workspace branch startedAt endedAt status signal calls cpuMs peakMemory actions'.split(' ');

test('sessions that exited, were killed, were stopped and still run each have a row, with no typed text', async () => {
  const box = new Box();
  box.write('.git/HEAD', 'ref: refs/heads/feat/cart\n');
  const work = `node -e 'Buffer.alloc(100 << 20, 1); while (process.cpuUsage().user < 3e5); // hunter2'`;
  await box.berth(['run', '--no-env', 'sh', '-c', '$BERTH_SHELL -c "$0"; $BERTH_SHELL -c true; exit 3', work]);
  const killed = await startSession(box, `$BERTH_SHELL -c 'for n in 1 2 3; do sleep 300 & done'`, { name: 'killed' });
  const stopped = await startSession(box, '', { name: 'stopped' });
  const live = await startSession(box, '$BERTH_SHELL -c true', { name: 'live' });
  process.kill(killed.pid, 'SIGKILL');
  await Promise.all([killed.run.done, box.berth(['stop', stopped.id]), stopped.run.done]);

  const { sessions, summary } = await box.json(['report']);
  expect(sessions.map(Object.keys)).toEqual(Array(4).fill(FIELDS));
  expect(sessions).toMatchObject([
    { agent: 'generic', workspace: box.cwd, branch: 'feat/cart', status: 3, signal: null, calls: 2, actions: [] },
    { id: killed.id, endedAt: expect.any(String), status: null, signal: 'SIGKILL', calls: 1 },
    { id: stopped.id, signal: 'SIGTERM' },
    { id: live.id, endedAt: null, status: null, signal: null, calls: 1 },
  ]);
  expect(sessions[0].cpuMs).toBeGreaterThan(300);
  expect(sessions[0].peakMemory).toBeGreaterThan(100 << 20);
  const line = 'stopped sleep 300 (3 processes) with TERM: its agent ended';
  expect(sessions[1].actions).toMatchObject([{ event: 'stopped', message: line }]);
  expect(summary).toEqual({ stopped: 2 });
  expect((await box.berth(['report', killed.id.slice(0, 6)])).stdout).toMatch(
    / SIGKILL +1 [\s\S]*1 session and 1 call/,
  );

  const log = await box.json(['log', '--since', '1h']);
  expect(log.filter(({ event }) => event === 'agent-killed')).toMatchObject([
    { session: killed.id, signal: 'SIGKILL' },
  ]);
  expect(log.filter(({ command, pid }) => command === 'sleep 300' && pid)).toHaveLength(3);
  expect((await box.berth(['log'])).stdout).toContain(line);
  expect(await box.json(['log', '--since', '1ms'])).toEqual([]);
  expect((await box.json(['report', '--since', '1ms'])).sessions).toMatchObject([{ id: live.id }]);
  expect(await box.berth(['report', 'nothing'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no session'),
  });

  const { state } = await box.json(['daemon', 'status']);
  await box.berth(['daemon', 'stop']);
  for (const file of readdirSync(`${state}/reports`))
    expect(box.read(`${state}/reports/${file}`)).not.toContain('hunter2');
  const script = `require(${JSON.stringify(PACKAGE)} + '/dist/index.cjs').report().then((all) => console.log(JSON.stringify(all)))`;
  expect(JSON.parse((await box.run(['node', '-e', script])).stdout).sessions.slice(0, 3)).toEqual(sessions.slice(0, 3));
  await live.end();
});

test("a session's calls are counted once across a kill -9 of the supervisor", async () => {
  const box = new Box();
  const session = await startSession(box, '$BERTH_SHELL -c true; $BERTH_SHELL -c true');
  await until(async () => (await box.json(['log'])).filter(({ event }) => event === 'call').length === 2);
  process.kill((await box.json(['daemon', 'status'])).pid, 'SIGKILL');
  await until(async () => (await box.json(['ps'])).sessions.length);
  session.send('$BERTH_SHELL -c true; exit 5');
  await session.run.done;
  expect((await box.json(['report'])).sessions).toMatchObject([{ id: session.id, calls: 3, status: 5 }]);
});

test('the peak counts memory that forked workers share once, and adds up what each has of its own', async () => {
  const box = new Box();
  // Four processes share 60 MiB, and each has 20 MiB more. Their resident sizes add up to over 320 MiB.
  box.write(
    'workers.pl',
    `vec($shared, (60 << 20) - 1, 8) = 1; fork; fork; vec($own, (20 << 20) - 1, 8) = 1;
    select undef, undef, undef, 0.05 until -e 'done'; 1 while wait > 0;`,
  );
  const session = await startSession(box, `$BERTH_SHELL -c 'perl workers.pl' &`);
  const peakMiB = async () => (await box.json(['report'])).sessions[0].peakMemory / 2 ** 20;
  await until(async () => (await peakMiB()) > 105);
  box.write('done', '');
  session.send('wait');
  await session.end();
  expect(await peakMiB()).toBeLessThan(200);
});

test('an exact reading is taken only when the processes have changed, and could raise the peak', () => {
  const read = new Set();
  let now = 0;
  const engine = {
    clock: { elapsed: () => (now += 2000) },
    later: (_ms, _doing, work) => work(),
    source: { proportionalMemory: (pid) => read.add(pid) && 50 << 20 },
  };
  const totals = { peakMemory: 0 };
  const sample = memorySampler(engine, totals);
  const sampleOf = (...names: string[]) => {
    read.clear();
    sample(names.map((name, pid) => ({ pid, name, rss: 100 << 20, cpuMs: 1 })));
    return [read.size, totals.peakMemory >> 20];
  };
  expect(sampleOf('make', 'cc')).toEqual([0, 200]);
  expect(sampleOf(...Array(6).fill('worker'))).toEqual([6, 300]);
  expect(sampleOf(...Array(6).fill('worker'))).toEqual([0, 300]);
  expect(sampleOf('worker', 'worker')).toEqual([0, 300]);
});

test('on a narrow terminal the branch gives way, and then the name is cut', () => {
  const times = { startedAt: '2020-01-02T12:00:00Z', endedAt: '2020-01-02T12:05:00Z', status: 0, signal: null };
  const place = { id: 'de803u8', agent: 'claude', workspace: '/src/storefront', branch: 'feature/cart' };
  const sessions = [{ ...place, ...times, calls: 3, cpuMs: 10, peakMemory: 2 << 20, actions: [] }];
  const rowAt = (width: number) =>
    reportLines({ since: null, sessions, actions: [], summary: {} }, width, (_, text) => text)[1];
  expect(rowAt(Number.POSITIVE_INFINITY)).toMatch(
    /^de803u8 storefront: claude feature\/cart .* 5m exit 0 +3 10ms +2M$/,
  );
  expect(rowAt(72)).toMatch(/^de803u8 storefront: claude \d.* 2M$/);
  expect([rowAt(58).length, rowAt(58)]).toEqual([58, expect.stringMatching(/^de803u8 store\S*… .* 2M$/)]);
});

test('the totals of the last thousand sessions stay, and those of a live one', () => {
  const box = new Box();
  for (let at = 0; at < 1003; at++) utimesSync(box.write(`reports/s${at}.json`, '{"version":1}'), at, at);
  removeOldTotals(box.cwd, (id) => id === 's0');
  const ids = storedIds(box.cwd);
  expect([ids.length, ...['s0', 's1', 's2', 's3'].map((id) => ids.includes(id))]).toEqual([
    1001,
    true,
    false,
    false,
    true,
  ]);
});
