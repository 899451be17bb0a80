import { expect, test } from 'vitest';
import { clientOf, call as inCall, peer } from '../daemons/kept/scene.js';
import { alive, Box, until } from '../support/box.js';
import { startSession } from '../support/scenario.js';
import { Terminal } from '../support/terminal.js';
import { holdOffReplacement, listed, served, writeServer } from './scene.js';

const TOP = ['berth', 'top', '--interval', '200ms'];
const SIZE = { columns: 80, rows: 24 };

test('keys select, stop after a question, and keep', async (context) => {
  const box = new Box();
  writeServer(box);
  const session = await startSession(box, `$BERTH_SHELL -c 'node serve.js web' &`, {
    flags: ['--call-memory', '300M'],
  });
  const web = await served(box, 'web');
  await listed(box, ({ sessions }) => sessions[0].calls.length);
  session.send(`$BERTH_SHELL -c 'node serve.js db' &`);
  const db = await served(box, 'db');
  const top = new Terminal(context, box, TOP, SIZE);
  await top.see(new RegExp(`\\$ node serve.js web +running +\\d+M +300M +\\d+% .* ${web.port}`));

  top.press('Down', 'Enter');
  await top.see(/> .*serve.js web.*\n.*│ [├└] /);
  top.press('s');
  await top.see(/Stop\? y\/n {2}call \S+ \(node serve.js web\)/);
  top.press('n', '?');
  await top.see('select a row');
  expect(alive(web.pid)).toBe(true);

  top.press('q', 's', 'y');
  await top.see(/recent events[\s\S]*stopped .*serve.js web/);
  await top.see('1 session, 1 call');
  expect([web.pid, db.pid, session.pid].map(alive)).toEqual([false, true, true]);

  top.press('Home', 'Down', 'k');
  await top.see('Keep? y/n  $ node serve.js db');
  top.press('y');
  await top.see(/[├└] .* kept /);
  top.press('Home', 's');
  await top.see(`Stop? y/n  session ${session.id}`);
  top.press('y');
  await top.see('0 sessions');
  expect([db.pid, session.pid].map(alive)).toEqual([true, false]);
  top.press('q');
  expect(await top.exited()).toBe(0);
  process.kill(db.pid);
});

test('a yes never lands on the row that took the place of the one in the question', async (context) => {
  const box = new Box();
  const first = await startSession(box, '', { name: 'first' });
  const second = await startSession(box, '', { name: 'second' });
  const top = new Terminal(context, box, TOP, SIZE);
  await top.see('2 sessions');
  top.press('s');
  await top.see(`Stop? y/n  session ${first.id}`);
  await first.end();
  await top.see('1 session,');
  top.press('y');
  await top.see(`there is no session ${first.id}`);
  expect(alive(second.pid)).toBe(true);
  await second.end();
});

test('follows resizes, scrolls, and keeps wide and control characters in their column', async (context) => {
  const box = new Box();
  const call = (number: number) => `$BERTH_SHELL -c 'sleep 300; : ${number} \x1b[2J${'日本語'.repeat(30)}' &`;
  const session = await startSession(box, [1, 2, 3, 4, 5, 6, 7, 8].map(call).join('\n'));
  await listed(box, ({ sessions }) => sessions[0].calls.length === 8);
  const top = new Terminal(context, box, TOP, SIZE);
  const columnsOf = (text: string) => text.replace(/[日本語]/g, 'xx').length;

  for (const [columns, rows] of [
    [80, 24],
    [140, 30],
    [60, 11],
  ]) {
    top.tmux('resize-window', '-x', `${columns}`, '-y', `${rows}`);
    await until(() => {
      const lines = top
        .screen()
        .split('\n')
        .map((line) => line.trimEnd());
      const calls = lines.filter((line) => line.includes('running'));
      expect(lines).toContain('─'.repeat(columns - 1));
      expect(calls.map((line) => columnsOf(line.split('running')[0]))).toEqual(
        Array(rows > 11 ? 8 : 3).fill(lines[1].indexOf('STATE')),
      );
      expect(calls[0]).toContain('\\x1b[2J');
      return lines[rows - 2].includes('select');
    });
  }
  top.press(...Array(8).fill('Down'));
  await top.see(/row 9 of [\s\S]*> └ /);
  top.tmux('resize-window', '-x', '12', '-y', '3');
  await top.see('Too small');
  await session.end();
});

test('honours NO_COLOR, and gives the terminal back however it ends', async (context) => {
  const box = new Box();
  const session = await startSession(box);
  const script = `stty -g >before; sh -c 'echo $$ >top; exec berth top'; stty -g >after; echo back; read line`;
  const coloured = new Terminal(context, box, ['sh', '-c', script], SIZE);
  const plain = new Terminal(context, box, TOP, { ...SIZE, env: { NO_COLOR: '1' } });
  for (const terminal of [coloured, plain]) await terminal.see(/^> .*work: /m);
  expect(coloured.tmux('capture-pane', '-p', '-e')).toContain('\x1b[');
  expect(plain.tmux('capture-pane', '-p', '-e')).not.toContain('\x1b[');

  process.kill(await box.pid('top'), 'SIGTERM');
  await coloured.see('back');
  expect(box.read('after')).toBe(box.read('before'));
  expect(coloured.tmux('display', '-p', '#{alternate_on}#{cursor_flag}#{wrap_flag}').trim()).toBe('011');
  const pid = plain.pid;
  plain.close();
  await until(() => !alive(pid));
  await session.end();
});

test('Ctrl-Z suspends it, and it carries on past a supervisor that hangs', async (context) => {
  const box = new Box();
  const session = await startSession(box);
  const shell = new Terminal(context, box, ['bash', '--norc'], SIZE);
  await shell.enter(TOP.join(' '));
  await shell.see('1 session');
  shell.press('C-z');
  await shell.see('Stopped');
  await shell.enter('fg');
  await shell.see('1 session');

  const { pid } = await box.json(['daemon', 'status']);
  await holdOffReplacement(box);
  process.kill(pid, 'SIGSTOP');
  await shell.see(/1 session[\s\S]*Not up to date: the supervisor does not answer/);
  process.kill(pid, 'SIGCONT');
  await session.end();
  await shell.see('0 sessions');
});

test('prints the plain listing in a pipe', async () => {
  const box = new Box();
  const session = await startSession(box);
  const { status, stdout } = await box.berth(['top']);
  expect([status, stdout]).toEqual([0, expect.stringMatching(new RegExp(`^ID .*\n${session.id} `))]);
  expect(stdout).not.toContain('\x1b');
  await session.end();
});

test('shows a broker with its port, and stops it', async (context) => {
  const box = new Box();
  writeServer(box);
  const script = `require('net').createServer().listen(process.env.BERTH_BROKER_SOCKET); require('./serve.js')`;
  await box.berth(['broker', 'ensure', 'index', '--', 'node', box.write('broker.js', script), 'broker']);
  const { pid, port } = await served(box, 'broker');
  expect((await box.json(['ps', '--port', `${port}`])).owners).toMatchObject([{ pid, broker: 'index' }]);
  await until(async () => (await box.berth(['__complete', 'bash', 'broker', 'stop', 'i'])).stdout.includes('index'));

  const top = new Terminal(context, box, TOP, SIZE);
  await top.see(new RegExp(`work: broker index +running +\\d+M +[\\d.]+[MG] +\\d+% .* ${port}`));
  top.press('s');
  await top.see('Stop? y/n  broker index');
  top.press('y');
  await top.see('Stopped broker index');
  expect(alive(pid)).toBe(false);
});

test('lists what lingers once its session has gone, keeps it, and stops it', async (context) => {
  const box = new Box();
  const session = await startSession(box, inCall(`${peer(box, 'db')} &`));
  const [pid] = [await box.pid('db'), await clientOf(box, 'db')];
  await session.end();
  const top = new Terminal(context, box, TOP, { ...SIZE, columns: 140 });
  await top.see(/db.cjs +work: .*stays while it is in use.* lingering /);
  top.press('k', 'y');
  await top.see(/kept on request.* kept /);
  top.press('s');
  await top.see('Stop? y/n  db.cjs (1 process)');
  top.press('y');
  await top.see('No sessions');
  expect(alive(pid)).toBe(false);
});

test("one key goes to an agent's tmux pane, and one shows a kept command's output", async (context) => {
  const box = new Box();
  const script = `printf '\\033[32mready\\033[0m\\n'; until [ -e more ]; do sleep 0.05; done; echo later; exec sleep 300`;
  await box.berth(['keep', '--name', 'site', '--', 'sh', '-c', script]);
  const top = new Terminal(context, box, TOP, SIZE);
  const agent = `berth run --no-env sh -c '$BERTH_SHELL -c "sleep 300"; :'`;
  const pane = top.tmux('new-window', '-d', '-P', '-F', '#{pane_id}', agent);
  await top.see('$ sleep 300');

  top.press('End', 'l');
  await top.see(/Output of site *\nready/);
  box.write('more', '');
  await top.see(/ready *\nlater/);
  top.press('q', 'g');
  await top.see('Select a session');
  top.press('Up');
  // On a busy machine tmux can miss the second that it has to answer in. The first window is top's own.
  const hasGone = () => top.tmux('display', '-p', '#{pane_id}') === pane;
  await until(() => {
    top.press('-t', ':0', 'g');
    return until(hasGone, 3000);
  });
  await box.berth(['stop', 'site']);
});

test('a kept command that has died is shown with its last lines and the remedy, until it is cleared', async (context) => {
  const box = new Box();
  const script = `until [ -e fail ]; do sleep 0.05; done; printf '\\033[31mdisk on fire\\033[0m\\n'; exit 3`;
  await box.berth(['keep', '--name', 'db', '--', 'sh', '-c', script]);
  box.write('fail', '');
  const [{ message, remedy }] = (await listed(box, ({ alerts }) => alerts.length)).alerts;
  expect((await box.berth(['ps'])).stdout).toContain(`db> disk on fire\nEnded: work: ${message}. ${remedy}`);
  await box.berth(['daemon', 'stop']);
  expect((await box.berth(['ps', '--brief'])).stdout).toBe('0 sessions, 1 alert (ended)\n');

  const top = new Terminal(context, box, TOP, SIZE);
  await top.see(/> db .* ended [\s\S]*disk on fire[\s\S]*── alerts[\s\S]*berth\s+stop\s+db/);
  top.press('s', 'y');
  expect(await top.see('No sessions')).not.toContain('── alerts');
});
