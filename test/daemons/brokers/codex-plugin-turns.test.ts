import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { alive, until } from '../../support/box.js';
import { Machine, result } from './plugin/machine.js';
import { gone } from './site.js';

const PATIENCE_MS = 15_000;
const soon = (condition: () => unknown) => until(condition, PATIENCE_MS);

/** Two sessions of one workspace, and the broker that they share. */
async function twoSessions(variables = '') {
  const machine = new Machine();
  const open = async (name: string) => {
    const session = await machine.session();
    const plugin = (words: string, prefix = '') =>
      session.run(`CONVERSATION=${name} ${prefix} ${machine.plugin('data', words)}`);
    return { ...session, plugin };
  };
  const [one, other] = await Promise.all([open('one'), open('other')]);
  const { pid, codex } = await result(one.plugin('task', variables));
  await machine.shared();
  const exists = (name: string) => existsSync(machine.path(name));

  /** Starts a job and kills its worker, which leaves the turn running and the broker free for another. */
  async function abandonTurn(session: typeof one, name: string) {
    const worker = await result(session.plugin(`background ${name}`));
    await machine.pid(`${name}.begun`);
    process.kill(worker, 'SIGKILL');
    await until(async () => (await machine.list())[0].clients === 0);
  }

  /** The result comes once the file `go` exists. */
  async function startTurn(session: typeof one) {
    const done = session.plugin('task go');
    expect(await machine.pid('go.begun')).toBe(pid);
    return { done };
  }

  async function expectStillEditing(name: string) {
    const { length } = machine.read(`${name}.edits`);
    await soon(() => machine.read(`${name}.edits`).length > length + 20);
  }

  return { machine, one, other, pid, codex, exists, abandonTurn, startTurn, expectStillEditing };
}

test.each(['/clear', 'exit'])("a session's background job stops at %s while another session is open", async (how) => {
  const { machine, one, other, pid, codex } = await twoSessions();
  await one.plugin('background job');
  expect(await machine.pid('job.begun')).toBe(pid);
  await one.plugin('end');
  if (how === 'exit') await one.end();
  await soon(() => !alive(codex));
  expect((await result(other.plugin('task'))).pid).toBe(machine.starts[1]);
});

test("a session's turn stops at its /clear though its client is not a worker that the plugin kills", async () => {
  const { one, codex, startTurn } = await twoSessions();
  const { done } = await startTurn(one);
  await one.plugin('end');
  await soon(() => !alive(codex));
  expect(await done).toMatchObject({ status: 0, stdout: '' });
});

test.each(['/clear', 'kill -9'])("at %s a session's turn stops, and the other's beside it goes on", async (how) => {
  const { machine, one, other, pid, exists, abandonTurn, startTurn, expectStillEditing } = await twoSessions();
  await abandonTurn(one, 'job');
  const { done } = await startTurn(other);
  await expectStillEditing('job');
  if (how === '/clear') await one.plugin('end');
  else process.kill(one.pid, 'SIGKILL');
  await soon(() => exists('job.interrupted'));
  machine.write('go', '');
  expect([(await result(done)).pid, exists('go.completed')]).toEqual([pid, true]);
});

test("kill -9 of a session stops its job's turn, and not one that another session has left running", async () => {
  const { machine, one, other, pid, exists, abandonTurn, expectStillEditing } = await twoSessions();
  await abandonTurn(one, 'left');
  await other.plugin('background job');
  expect(await machine.pid('job.begun')).toBe(pid);
  process.kill(other.pid, 'SIGKILL');
  await soon(() => exists('job.interrupted'));
  await expectStillEditing('left');
});

test.each(['/clear', 'kill -9'])(
  'a job that started the broker, and so bypasses the relay, stops at %s',
  async (how) => {
    const machine = new Machine();
    const [starter] = await Promise.all([machine.session(), machine.session()]);
    await starter.run(machine.plugin('data', 'background job'));
    const pid = await machine.pid('job.begun');
    await machine.shared();
    if (how === '/clear') await starter.run(machine.plugin('data', 'end'));
    else process.kill(starter.pid, 'SIGKILL');
    await soon(() => !alive(pid));
    expect(machine.lines('starts.notes')).toEqual(['shutdown']);
  },
);

test("a task that started the broker puts off another session's shutdown like any other", async () => {
  const machine = new Machine();
  const [starter, other] = await Promise.all([machine.session(), machine.session()]);
  const turn = result(starter.run(machine.plugin('data', 'task go')));
  const pid = await machine.pid('go.begun');
  await machine.shared();
  await other.run(machine.plugin('data', 'end'));
  await soon(async () => (await machine.events('broker-shutdown')).length > 0);
  machine.write('go', '');
  expect((await turn).pid).toBe(pid);
  await soon(() => !alive(pid));
});

test('after Codex dies under the broker, /clear gives a new broker, though a task of another session hangs on it', async () => {
  const { machine, one, other, pid, codex, startTurn } = await twoSessions();
  const { done } = await startTurn(other);
  // The relay has to manage this by itself.
  const supervisor = await machine.supervisor();
  process.kill(supervisor, 'SIGSTOP');
  try {
    process.kill(codex, 'SIGKILL');
    await gone(codex);
    await one.plugin('end');
    await soon(() => !alive(pid));
  } finally {
    process.kill(supervisor, 'SIGCONT');
  }
  await done;
  expect((await result(one.plugin('task'))).pid).toBe(machine.starts[1]);
});

test('a broker whose Codex has died is stopped with nobody asking, and the log says why', async () => {
  const { machine, one, pid, codex } = await twoSessions();
  process.kill(codex, 'SIGKILL');
  await soon(() => !alive(pid));
  const stopped = await until(async () => (await machine.events('stopped'))[0]);
  expect(stopped).toMatchObject({ pid, reason: 'its codex app-server has ended' });
  expect((await result(one.plugin('task'))).pid).toBe(machine.starts[1]);
});

test("a restart with a new API key takes effect, with a new broker once the other session's turn is over", async () => {
  const { machine, one, other, pid, startTurn } = await twoSessions('OPENAI_API_KEY=old');
  const { done } = await startTurn(other);
  await one.plugin('end');
  await one.end();
  await machine.shared();
  const restarted = await machine.session();
  const task = () => result(restarted.run(`OPENAI_API_KEY=new ${machine.plugin('data', 'task')}`));
  expect(await task()).toMatchObject({ pid: null, key: 'new' });
  machine.write('go', '');
  expect(await result(done)).toMatchObject({ pid, key: 'old' });
  const next = await task();
  expect(next).toMatchObject({ pid: machine.starts[1], key: 'new' });
  await until(async () => (await machine.events('broker-shutdown')).length === 2);
  expect((await machine.events('broker-shutdown')).map(({ reason }) => reason)).toEqual(['put-off', 'sent']);
});

test('a shutdown that was put off survives the death of the relay', async () => {
  const { machine, one, other, pid, startTurn } = await twoSessions();
  await startTurn(other);
  await one.plugin('end');
  process.kill(machine.relay, 'SIGKILL');
  await soon(() => !alive(pid));
  await until(async () => (await machine.leftovers()).length === 0);
  expect(machine.lines('starts.notes')).toEqual(['shutdown']);
});

test('a broker that ignores the shutdown gets TERM, as the plugin would have sent it', async () => {
  const machine = new Machine();
  machine.config('[cleanup]\ngrace = "1s"');
  const session = await machine.session();
  await session.run(`IGNORE_SHUTDOWN=1 ${machine.plugin('data', 'task')}`);
  await machine.shared();
  await session.run(machine.plugin('data', 'end'));
  await soon(() => machine.lines('starts.notes').includes('TERM'));
  expect(machine.starts).toHaveLength(1);
});

test('a task that gives up waiting for its broker runs a Codex of its own, and the session leaves nothing', async () => {
  const machine = new Machine();
  const session = await machine.session();
  const { pid, codex } = await result(session.run(`BROKER_WAIT_MS=0 ${machine.plugin('data', 'task')}`));
  expect(pid).toBe(null);
  await session.end();
  await Promise.all([codex, ...machine.starts].map(gone));
  await until(async () => (await machine.list()).length === 0);
});
