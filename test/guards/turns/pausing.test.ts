// A pause must do less harm than leaving the call alone would.
import { expect, test } from 'vitest';
import { alive, dispose, need, until, which } from '../../support/box.js';
import { Crowd, isStopped, JOB, parentOf, pausedBehindAnother } from './crowd.js';

const wasPaused = async (crowd: Crowd) => /is paused/.test((await crowd.berth(['log'])).stdout);

/** The older call has stopped growing long enough for the supervisor to know that. */
async function besideSteadyCall(crowd: Crowd, command: string) {
  const session = await crowd.session('only');
  session.call('old', command);
  await crowd.grown('old');
  const since = Date.now();
  await until(async () => (await crowd.calls()).length > 0 && Date.now() - since > 1500);
  return session;
}

test('a sole grower beside a steady call is not paused while there is room', async () => {
  const crowd = new Crowd('', '287M');
  const session = await besideSteadyCall(crowd, `${JOB} 80 old 0`);
  session.call('young', `${JOB} 75 young 0.02`);
  await crowd.grown('young');
  expect(await crowd.finish('young')).toEqual({ status: 0, output: 'young done\n' });
  expect(await wasPaused(crowd)).toBe(false);
});

test('a call in a transaction is not paused even at the brink, so that another can commit after it', async (context) => {
  need(context, which('sqlite3'), 'sqlite3');
  const crowd = new Crowd();
  await crowd.run(['sqlite3', 'app.db', 'create table t(who)']);
  const write = `sqlite3 -cmd '.timeout 20000' app.db "insert into t values ('old')"`;
  const session = await besideSteadyCall(crowd, `${JOB} 110 old 0 && ${write}`);
  crowd.write('script.sql', `begin; insert into t values ('young');\n.shell ${JOB} 80 grower 0.02\ncommit;\n`);
  crowd.write('grower.go', '');
  session.call('young', 'sqlite3 app.db <script.sql');
  expect(await crowd.result('young')).toEqual({ status: 0, output: 'grower done\n' });
  expect(await crowd.finish('old')).toEqual({ status: 0, output: 'old done\n' });
  expect((await crowd.run(['sqlite3', 'app.db', 'select who from t'])).stdout).toBe('young\nold\n');
  expect(await wasPaused(crowd)).toBe(false);
});

test('a paused call goes on once another process waits for its lock', async () => {
  const crowd = new Crowd();
  const { young } = await pausedBehindAnother(crowd, `flock lock ${JOB} 72 young 0.03`);
  crowd.write('young.go', '');
  expect((await crowd.run(['flock', '--wait', '20', 'lock', 'true'])).status).toBe(0);
  expect(alive(young)).toBe(false);
  expect((await crowd.result('young')).status).toBe(0);
});

test('a paused call gets no HUP when the shell that started its session exits', async () => {
  const crowd = new Crowd();
  const shell = ['bash', '-c', 'set -m; "$@" <&0 & echo $$ >shell; until [ -e leave ]; do sleep 0.05; done', 'bash'];
  // Node closes the input of a child that exits, so the shell has a parent that stays.
  const starter = ['bash', '-c', '"$@"; exec sleep 300', 'bash', ...shell];
  const { young } = await pausedBehindAnother(crowd, undefined, starter);
  const pid = await crowd.pid('shell');
  crowd.write('leave', '');
  await until(() => !alive(pid));
  expect(isStopped(young)).toBe(true);
  await crowd.finish('old');
  expect(await crowd.finish('young')).toMatchObject({ status: 0, output: expect.stringContaining('young done') });
});

test('a server that was paused when the supervisor, its helper and its agent were all killed goes on', async () => {
  const crowd = new Crowd();
  const listener = `$main::s = IO::Socket::INET->new(LocalAddr => q(127.0.0.1), Listen => 1); do q(${JOB})`;
  const { second, young } = await pausedBehindAnother(
    crowd,
    `perl -MIO::Socket::INET -e '${listener}' 72 young 0.03 & wait`,
  );
  const victims = [(await crowd.json(['daemon', 'status'])).pid, parentOf(parentOf(young)), second.pid];
  for (const signal of ['SIGSTOP', 'SIGKILL']) for (const pid of victims) process.kill(pid, signal);
  // The next supervisor either lets the server linger or stops it. It must not leave it as it is.
  await until(async () => (await crowd.berth(['ps'])) && (!alive(young) || !isStopped(young)));
  dispose(young);
});
