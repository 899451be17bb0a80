import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Box, need, PACKAGE, until } from '../../support/box.js';
import { LOADS } from '../../support/limits.js';
import { startSession } from '../../support/scenario.js';

describe('the wrapper', () => {
  const wrapper = '"$BERTH_SHELL"';
  const inSession = (script: string, flags = []) => {
    const box = new Box();
    return { box, done: box.berth(['run', '--no-env', ...flags, 'bash', '-c', script], { input: 'input' }) };
  };

  test('any argv, input, descriptor and status pass through, and the environment gains only the call and the stand-ins', async () => {
    const { box, done } =
      inSession(`${wrapper} -c 'printf "[%s]" "$0" "$@"; cat; echo nine >&9; exit 201' zero 'a b' '' '*' 9>nine; echo " $?"
      ${wrapper} -c 'echo closed' <&-
      diff <(bash -c env | sort) <(${wrapper} -c 'PATH=\${PATH#"$BERTH_STAND_INS"}; unset BERTH_STAND_INS; env' | sort) | sed -n 's/^[<>] \\([^=]*\\)=.*/\\1/p' | grep -vx -e _ -e SHLVL`);
    expect(await done).toMatchObject({ stdout: '[zero][a b][][*]input 201\nclosed\nBERTH_CALL\n', stderr: '' });
    expect(box.read('nine')).toBe('nine\n');
  });

  test.for(['TERM', 'INT', 'HUP', 'USR1'])('%s sent to the wrapper reaches the command', async (signal) => {
    const command = `trap 'echo got; exit 9' ${signal}; echo $$ >ready; while :; do sleep 0.05; done`;
    // Job control, or bash would start the wrapper with INT ignored.
    const { box, done } = inSession(`set -m; ${wrapper} command.sh & echo $! >wrapper; wait $!; echo "status $?"`);
    box.write('command.sh', command);
    await box.pid('ready');
    process.kill(await box.pid('wrapper'), `SIG${signal}`);
    expect((await done).stdout).toBe('got\nstatus 9\n');
  });

  test('a cap that fired is explained', async () => {
    const { done } = inSession(`${wrapper} -c '${LOADS}/hog 200' 2>&1`, ['--call-memory', '50M']);
    expect((await done).stdout).toMatch(
      /^\nberth: this command was stopped at the call's memory limit of 50 MiB [^\n]*\n$/,
    );
  });
});

test('outside a session, or with its state gone or read-only, the command just runs', async () => {
  const box = new Box();
  expect(await box.run([`${PACKAGE}/shell/berth-shell`, '-c', 'echo bare; exit 3'])).toMatchObject({
    status: 3,
    stdout: 'bare\n',
    stderr: '',
  });
  const script = `chmod 500 "$BERTH_STATE"/sessions/*/calls; "$BERTH_SHELL" -c 'echo one'; chmod 700 "$BERTH_STATE"/sessions/*/calls
    "$BERTH_SHELL" -c 'rm -rf "$BERTH_STATE"; echo two'; "$BERTH_SHELL" -c 'echo three'`;
  const { status, stdout, stderr } = await box.berth(['run', 'sh', '-ec', script]);
  expect([status, stdout, stderr.replace(/^rm: .*\n/gm, '')]).toEqual([0, 'one\ntwo\nthree\n', '']);
});

test("in a sandbox's own pid namespace the command runs, and is not taken for a call that was killed", async (context) => {
  const box = new Box();
  const sandbox = 'unshare --user --map-current-user --pid --fork --mount-proc';
  need(context, (await box.run(['sh', '-c', `${sandbox} true`])).status === 0, 'user namespaces');
  const session = await startSession(box, `${sandbox} "$BERTH_SHELL" -c 'echo "call=$BERTH_CALL" >inside'`);
  expect(box.read('inside')).toBe('call=\n');
  await session.end();
});

test('calls leave no files behind as the session goes on', async () => {
  const box = new Box();
  const session = await startSession(box, 'for n in {1..200}; do "$BERTH_SHELL" -c true; done');
  const { state } = await box.json(['daemon', 'status']);
  await until(() => readdirSync(`${state}/sessions/${session.id}/calls`).length === 0);
  expect(
    (await box.json(['log', '-n', '1000'])).filter(({ event, status }) => event === 'call' && status === 0),
  ).toHaveLength(200);
  await session.end();
});

test('a call of a few milliseconds is logged by name', async () => {
  const box = new Box();
  // A supervisor that is busy with the session's start or end may see the call's file before it reads the request.
  const settle = 'berth ps >/dev/null';
  // So may one that still watches the session's files, as it does until a first call has announced itself.
  const first = '"$BERTH_SHELL" -c true';
  await box.berth(['run', '--no-env', 'sh', '-c', `${first}; ${settle}; "$BERTH_SHELL" -c uname; ${settle}`]);
  const calls = (await box.json(['log'])).filter(({ event }) => event === 'call');
  expect(calls).toMatchObject([{ status: 0 }, { command: 'uname', status: 0 }]);
});

test('a call that starts under a frozen supervisor is marked, and the next supervisor lists it', async () => {
  const box = new Box();
  const session = await startSession(box, 'true');
  const { pid } = await box.json(['daemon', 'status']);
  process.kill(pid, 'SIGSTOP');
  session.send(`"$BERTH_SHELL" -c 'echo $BERTH_CALL >call; sleep 300; :' &`);
  const call = await box.pid('call');
  process.kill(pid, 'SIGKILL');
  const listed = await until(async () => (await box.json(['ps'])).sessions[0].calls.find(({ command }) => command));
  expect(listed).toMatchObject({
    id: expect.stringContaining(String(call)),
    command: expect.stringContaining('sleep'),
  });
  await session.end();
});

test('no path that an agent is given has "node" in it, even under /home/node', async () => {
  const box = new Box();
  const env = { BERTH_HOME: box.path('node/berth') };
  const agent = box.write('pi', '#!/bin/sh\necho "$BERTH_SHELL $*"; "$BERTH_SHELL" -c "printenv BERTH_CALL"', 0o755);
  const { stdout } = await box.berth(['run', '--no-env', agent], { env });
  await box.berth(['daemon', 'stop'], { env });
  expect(stdout).toMatch(/berth-shell --extension \S+\n\d+\n$/);
  expect(stdout).not.toContain('node');
});
