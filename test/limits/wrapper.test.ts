import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Box, need, PACKAGE, until, which } from '../support/box.js';
import { LOADS } from '../support/limits.js';
import { startSession } from '../support/scenario.js';

// The supervisor chooses perl only with cgroups, so here the session's settings are rewritten to ask for it.
const USE_PERL = `berth ps >/dev/null; file=$BERTH_STATE/sessions/$BERTH_SESSION/wrapper
  perl -pi -e 's/ (env|sh) / perl / if $. == 1; $_ = "$^X\\n" if $. == 2' "$file"; grep -q ' perl ' "$file" || exit;`;

describe.each([
  ['dash', ''],
  ['busybox sh', ''],
  ['bash --posix', ''],
  ['sh', USE_PERL],
])('under %s', (shell, prelude) => {
  const wrapper = `${shell} "$BERTH_SHELL"`;
  const inSession = (context, script: string, flags = []) => {
    need(context, which(shell.split(' ')[0]), shell);
    const box = new Box();
    return { box, done: box.berth(['run', '--no-env', ...flags, 'bash', '-c', prelude + script], { input: 'input' }) };
  };

  test('any argv, input, descriptor and status pass through, and the environment gains only the call', async (context) => {
    const { box, done } = inSession(
      context,
      `${wrapper} -c 'printf "[%s]" "$0" "$@"; cat; echo nine >&9; exit 201' zero 'a b' '' '*' 9>nine; echo " $?"
      ${wrapper} -c 'echo closed' <&-
      diff <(bash -c env | sort) <(${wrapper} -c env | sort) | sed -n 's/^[<>] \\([^=]*\\)=.*/\\1/p' | grep -vx -e _ -e SHLVL`,
    );
    expect(await done).toMatchObject({ stdout: '[zero][a b][][*]input 201\nclosed\nBERTH_CALL\n', stderr: '' });
    expect(box.read('nine')).toBe('nine\n');
  });

  test.for(['TERM', 'INT', 'HUP', 'USR1'])('%s sent to the wrapper reaches the command', async (signal, context) => {
    const command = `trap 'echo got; exit 9' ${signal}; echo $$ >ready; while :; do sleep 0.05; done`;
    // Job control, or bash would start the wrapper with INT ignored.
    const { box, done } = inSession(
      context,
      `set -m; ${wrapper} command.sh & echo $! >wrapper; wait $!; echo "status $?"`,
    );
    box.write('command.sh', command);
    await box.pid('ready');
    process.kill(await box.pid('wrapper'), `SIG${signal}`);
    expect((await done).stdout).toBe('got\nstatus 9\n');
  });

  test('a cap that fired is explained', async (context) => {
    const { done } = inSession(context, `${wrapper} -c '${LOADS}/hog 200' 2>&1`, ['--call-memory', '50M']);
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
