import { expect, test } from 'vitest';
import { openScene } from './scene.js';

/** Starts a server that holds the file `held`, and returns once it runs. */
const serve = (name: string) =>
  `./server 600 <held >/dev/null 2>&1 & echo $! >${name}; until grep -qx server /proc/$!/comm; do sleep 0.01; done`;
const awaitFile = (name: string) => `until [ -s ${name} ]; do sleep 0.05; done`;
const awaitEnd = (name: string) => `while ps -o stat= -p $(cat ${name}) | grep -qv Z; do sleep 0.02; done`;
const living = (...names: string[]) =>
  `for name in ${names.join(' ')}; do ps -o stat= -p $(cat $name) | grep -qv Z && echo "$name lives"; done`;

test("each tool stops the tree's own and what its workspace keeps, and names the rest", async (context) => {
  const { box, sh, call, agent } = openScene(context, 'server', 'tmux');
  box.write('held', '');
  box.write('../elsewhere/file', '');
  const keep = (name: string) =>
    `berth keep --name ${name} -- sh -c 'echo $$ >${box.path(name)}; exec ${box.path('server')} 600'`;
  await sh(`${serve('users')}; ${keep('kept')}; (cd ../elsewhere; ${keep('far')})
    ${agent(`${call(serve('others'))}; echo $BERTH_SESSION >other-id; exec sleep 600`)} &
    ${['kept', 'far', 'other-id'].map(awaitFile).join('; ')}`);
  const supervisorPid = async () => JSON.parse((await sh('berth daemon status --json')).stdout).pid;
  const supervisor = await supervisorPid();
  const nested = agent(`${call(serve('nested'))}; echo $BERTH_SESSION >nested-id; exec sleep 600`);
  const attempt = (command: string) =>
    `${call(serve('own'))}; ${call(`${command}; echo "status $?"; ${awaitEnd('own')}`)}`;
  const { stdout } = await sh(
    agent(`${call(`${nested} >/dev/null 2>&1 & ./tmux 600 >/dev/null 2>&1 & echo $! >panes; ${awaitFile('nested-id')}`)}
      ${attempt("pkill -f 'server 600'")}
      ${call(`${awaitEnd('kept')}; ${awaitEnd('nested')}`)}
      ${attempt('killall -9 server')}
      ${attempt('fuser -sk held')}
      ${call('pkill server; echo "status $?"; killall server; echo "status $?"; pkill tmux; pkill -x sleep')}
      timeout 600 ${call('exec pkill -9 -u "$(id -u)"')}; [ $? != 137 ] && echo 'what runs the call lives'
      ${living('users', 'others', 'far', 'panes')}
      ${call(`kill $(cat users); ${awaitEnd('users')}; echo by pid`)}`),
  );

  const pid = (name: string) => box.read(name).trim();
  const users = `server (pid ${pid('users')}, the user's)`;
  const far = `server (pid ${pid('far')}, kept as far for ${box.path('../elsewhere').replace('work/../', '')})`;
  const others = `server (pid ${pid('others')}, session ${pid('other-id')}'s)`;
  const line = (tool: string, ...names: string[]) =>
    `berth: ${tool} left alone ${names.join(', ')}. A name reaches only what this session started. \`kill PID\` works, if the user asked for that.`;
  expect(stdout.split('\n').slice(0, 19)).toEqual([
    ...[line('pkill', users, far, others), 'status 0'],
    ...[line('killall', users, far, others), 'status 0'],
    ...[line('fuser', users, others), 'status 0'],
    ...[line('pkill', users, far, others), 'status 1', line('killall', users, far, others), 'status 1'],
    expect.stringContaining(`tmux (pid ${pid('panes')}, spared: terminal multiplexer)`),
    expect.stringMatching(`the agent of session ${pid('other-id')}.*the agent of session ${pid('nested-id')}`),
    expect.stringMatching(/^berth: pkill left alone .* and \d+ more\./),
    'what runs the call lives',
    ...['users lives', 'others lives', 'far lives', 'panes lives', 'by pid'],
  ]);
  expect(await supervisorPid()).toBe(supervisor);
});

test('the real tool runs as it is without Node or the supervisor, and outside a call', async (context) => {
  const { box, sh, call, agent } = openScene(context, 'server');
  box.write('held', '');
  box.write('broken', '#!/bin/sh\necho "library not loaded" >&2; printf "exit 3"; exit 134\n', 0o755);
  const ways = [
    call('BERTH_NODE=/no/such/node pkill -x server; echo "status $?"'),
    call('BERTH_NODE=./broken pkill -x server; echo "status $?"'),
    call('BERTH_HOME=$PWD/no-supervisor pkill -x server; echo "status $?"'),
    `PATH=$(${call('echo "$PATH"')}) pkill -x server; echo "status $?"`,
  ];
  // The user's shell starts a new server whenever the last one has ended.
  await sh(`(for round in 0 1 2 3; do ${serve('users')}; echo >ready$round; wait; done) >/dev/null 2>&1 &`);
  const { stdout } = await sh(agent(ways.map((way, round) => `${awaitFile(`ready${round}`)}; ${way}`).join('\n')));
  expect(stdout).toBe('status 0\n'.repeat(ways.length));
});
