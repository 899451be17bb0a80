import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BUBBLEWRAP } from '../../src/agents/codex/prepare.js';
import { BERTH_SHELL } from '../../src/client/variables.js';
import { encodeFields, FIELD_KEYS } from '../../src/system/helper-fields.js';
import { alive, CHECKOUT, dispose, until } from '../support/box.js';
import { answerLine, Rig, SESSION, SHIPPED, sanitizedHelper } from './rig.js';

const isStopped = (pid: number): boolean => /\) T /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
const WAIT_FOR_GO = 'echo $$ >ready; until [ -e go ]; do sleep 0.02; done';

describe.each([
  ['as shipped', () => SHIPPED],
  ['under ASan and UBSan', sanitizedHelper],
])('the helper %s', (_, helper) => {
  test('passes variables of any name and bytes, descriptors, dispositions, the signal mask and limits', async () => {
    const { box } = new Rig(helper());
    box.write(
      'show',
      `grep -E '^Sig(Ign|Blk)' /proc/self/status; cat /proc/self/limits; umask; ls /proc/$$/fd; module
      tr '\\0' '\\n' </proc/$$/environ | od -c`,
    );
    const odd = `env --ignore-signal=PIPE,HUP,CHLD --block-signal=USR2 x-api-key=1 a.b=2 $'RAW=\\xff\\n' BERTH_CALL=`;
    const { stderr } = await box.run([
      'bash',
      '-c',
      `module() { echo function; }; export -f module; ulimit -n 99; umask 27; exec 5<show 9<show
      ${odd} "$HELPER" call env BERTH_CALL= bash show >wrapped <&-; ${odd} env BERTH_CALL= bash show >plain <&-`,
    ]);
    expect(stderr).toBe('');
    expect(box.read('plain')).toContain('function');
    expect(box.read('wrapped')).toBe(box.read('plain'));
  });

  test('matches no search for the command, and tells the supervisor what it is', async () => {
    const rig = new Rig(helper());
    await rig.serve();
    const script = `: "\\ \x01 é"; echo "$(tr -d '\\0' </proc/$PPID/cmdline) $(</proc/$PPID/comm)"; exit 3`;
    const call = rig.start(script, { input: '', env: { VALUE: 'a\nb' } });
    expect(await call.done).toMatchObject({ status: 3, stdout: 'berth-call berth-call\n', stderr: '' });
    await until(() => rig.requests.length === 2);
    const which = { session: SESSION, call: call.pid };
    expect(rig.requests).toMatchObject([
      { op: 'call.start', params: { ...which, argv: ['bash', '-c', script] } },
      { op: 'call.end', leaving: true, params: { ...which, status: 3 } },
    ]);
    expect(rig.requests[0]).not.toHaveProperty('leaving');
    expect(rig.requests[0].params.env).toContain('VALUE=a\nb');
    expect(rig.records()).toEqual([expect.stringMatching(`^start ${call.pid}\n0m0s 0m0s\n.*s\nend 3\n$`)]);
  });

  test('ends by the signal that ended the command, and fails as a shell does', async () => {
    const rig = new Rig(helper());
    expect(await rig.call('kill -USR1 $$')).toMatchObject({ signal: 'SIGUSR1' });
    const run = (program: string) => rig.box.run([rig.helper, 'call', program]);
    expect(await run('no-such')).toMatchObject({ status: 127, stderr: 'berth: no-such: No such file or directory\n' });
    expect(await run(rig.box.write('data', ''))).toMatchObject({ status: 126 });
    expect(await run(rig.box.write('script', 'echo ran', 0o755))).toMatchObject({ status: 0, stdout: 'ran\n' });
  });

  test("tells the agent's interrupt from the command's own `kill 0`", async () => {
    const [own, interrupted] = [new Rig(helper()), new Rig(helper())];
    await own.call("trap 'kill 0' EXIT");
    expect(own.records()[0]).toMatch(/\nend \d+\n$/);
    const call = interrupted.start(WAIT_FOR_GO);
    await interrupted.box.pid('ready');
    call.kill('SIGTERM');
    expect((await call.done).signal).toBe('SIGTERM');
    expect(interrupted.records()[0]).toMatch(/\nend 143 stopped\n$/);
  });

  test("gives the command's shell the lead of its process group, and each signal once", async () => {
    const rig = new Rig(helper());
    const call = rig.start(`trap 'echo got' TERM; kill -0 -- -$$ && kill 0; ${WAIT_FOR_GO} 2>/dev/null`);
    await rig.box.pid('ready');
    process.kill(-call.pid, 'SIGTERM');
    await until(() => call.output.stdout.length >= 8);
    rig.box.write('go', '');
    expect((await call.done).stdout).toBe('got\ngot\n');
  });

  test.for([
    ['with a tag', '12345678901'],
    ['without', undefined],
  ])("a KILL to the agent's group takes the command's group, but an ordinary end does not: %s", async ([, tag]) => {
    const rig = new Rig(helper());
    rig.settings({ tag });
    const start = (script: string) =>
      rig.box.start(['bash', '-c', 'ulimit -Sx 123456789010000000; exec "$HELPER" call bash -c "$0"', script]);
    await start('sleep 300 >/dev/null 2>&1 & echo $! >left').done;
    const left = await rig.box.pid('left');
    onTestFinished(() => dispose(left));
    const call = start('sleep 300 & echo $! >job; wait');
    const job = await rig.box.pid('job');
    // The helper ties the two groups together just before it first waits.
    await until(() => /poll/.test(readFileSync(`/proc/${call.pid}/wchan`, 'latin1')));
    process.kill(-call.pid, 'SIGKILL');
    await until(() => !alive(job));
    expect([alive(left), rig.records().length]).toEqual([true, 2]);
  });

  test('leaves the command in the foreground of its terminal', async () => {
    const { box } = new Rig(helper());
    const command = `exec "$HELPER" call bash -c 'read line; echo "$line $(( $(ps -o tpgid= $$) - $$ ))"'`;
    expect((await box.run(['script', '-qc', command, '/dev/null'], { input: 'typed\n' })).stdout).toContain('typed 0');
  });

  test('lets a reader see the end of a pipe that the command has closed', async () => {
    const { box } = new Rig(helper());
    const script = `"$HELPER" call bash -c 'exec >&- 7>&-; ${WAIT_FOR_GO}' 7>&1 | { cat; touch go; }`;
    expect(await box.run(['bash', '-c', script])).toMatchObject({ status: 0, stderr: '' });
  });

  test('runs the command when files may not grow', async () => {
    const rig = new Rig(helper());
    const { stdout } = await rig.box.run(['bash', '-c', 'ulimit -f 0; "$HELPER" call echo ran']);
    expect([stdout, rig.records()]).toEqual(['ran\n', []]);
  });

  test('waits when told to, and then takes the variables in the next answer', async () => {
    const rig = new Rig(helper());
    // On a loaded machine, this test may be slow to answer.
    rig.settings({ patience: 60_000 });
    let release: () => void;
    await rig.serve((socket) => {
      socket.write(answerLine({ say: 'berth: waiting', wait: 60_000 }));
      release ??= () => socket.write(answerLine({ change: 'JOBS=4\n"é', unset: 'OLD' }));
    });
    const call = rig.start('echo "$JOBS ${OLD-gone}"', { env: { OLD: 'old' } });
    await until(() => call.output.stderr === 'berth: waiting\n');
    expect(call.output.stdout).toBe('');
    release();
    expect((await call.done).stdout).toBe('4\n"é gone\n');
  });

  test.for([
    ['never answers', () => {}],
    ['hangs up', (socket) => socket.destroy()],
    ['answers with an error', (socket) => socket.write('{"id":1,"error":{"code":"unsupported"}}\n')],
    ['says to wait and never goes on', (socket) => socket.write(answerLine({ wait: 100 }))],
    ['says to wait and dies', (socket) => socket.end(answerLine({ wait: 600_000 }))],
  ])('runs the command, marked, if the supervisor %s', async ([, respond]) => {
    const rig = new Rig(helper());
    await rig.serve(respond);
    const call = rig.start('echo $BERTH_CALL; readlink /proc/$$/fd/9');
    expect((await call.done).stdout).toBe(`${call.pid}\n${rig.folder}/calls/${call.pid}\n`);
  });

  test.for([
    ['the supervisor goes', (socket, pid) => socket.end(answerLine({ pause: 600_000, paused: pid }))],
    ['the bound passes', (socket, pid) => socket.write(answerLine({ pause: 50, paused: pid }))],
  ])('resumes its paused call when %s', async ([, tell]) => {
    const rig = new Rig(helper());
    let connection: Socket;
    await rig.serve((socket) => {
      connection = socket;
    });
    const call = rig.start(`${WAIT_FOR_GO}; echo resumed`);
    const pid = await rig.box.pid('ready');
    onTestFinished(() => dispose(pid));
    process.kill(pid, 'SIGSTOP');
    await until(() => connection && isStopped(pid));
    rig.box.write('go', '');
    tell(connection, pid);
    expect((await call.done).stdout).toBe('resumed\n');
  });

  test("prints a cap's explanation from the call's file, and the session's messages once", async () => {
    const rig = new Rig(helper());
    rig.box.write(join(rig.folder, 'messages'), 'berth: earlier\n');
    const capped = `printf 'cap memory call 1 2\\nsay berth: why\\n' >>${rig.folder}/calls/$BERTH_CALL; kill -9 $$`;
    expect(await rig.call(capped)).toMatchObject({ status: 137, stderr: '\nberth: earlier\nberth: why\n' });
    expect(rig.records()[0]).toMatch(/\nend 137 told\n$/);
    expect((await rig.call('true')).stderr).toBe('');
  });

  test('marks a command that a sandbox keeps from writing', async () => {
    const rig = new Rig(helper());
    const script = `chmod 500 ${rig.folder}/calls; "$HELPER" call readlink /proc/self/fd/9`;
    expect((await rig.box.run(['sh', '-c', script])).stdout).toBe(`${rig.folder}/calls\n`);
  });

  test('holds a text in memory for a shell to load, until its socket goes', async () => {
    const rig = new Rig(helper());
    const folder = join(rig.box.path('s'.repeat(120)), 'sessions', SESSION);
    mkdirSync(folder, { recursive: true });
    const value = 'v'.repeat(100_000);
    const holder = rig.box.start([rig.helper, 'hold', folder, 'variables', String(process.pid)], {
      input: encodeFields({ set: `HELD=${value}` }),
    });
    await until(() => existsSync(join(folder, 'variables')));
    const [shell, env] = [rig.shim(BERTH_SHELL), { BERTH_STATE: rig.box.path('s'.repeat(120)) }];
    await until(async () => (await rig.box.run([shell, '-c', 'printenv HELD'], { env })).stdout === `${value}\n`);
    rmSync(join(folder, 'variables'));
    expect(await holder.done).toMatchObject({ status: 0, stderr: '' });
  });

  test.for([
    ['is missing', undefined],
    ['is of another version', 'version=3\nrole=shell\nprogram=false\n'],
    ['has an unknown key', 'version=2\nrole=shell\nprogram=false\nprogam=false\n'],
    ['is cut short', 'version=2\nrole=shell\nprogram=false'],
  ])('a shim whose file %s becomes the program of its name', async ([, text]) => {
    const { box, helper: program } = new Rig(helper());
    const shim = box.write('bin/echo', readFileSync(program), 0o755);
    if (text) box.write('bin/echo.berth', text);
    const env = { PATH: `${box.path('bin')}:${box.env.PATH}` };
    expect(await box.run([shim, 'a b', "'"], { env })).toMatchObject({ stdout: "a b '\n", stderr: '' });
  });

  test.for([
    ['a sandboxed command', ['--bind', '/work', '/work', '--apply-seccomp-then-exec'], 1],
    ['a question about what it supports', ['--help'], 0],
    ["a sandbox that may write Berth's state", ['--bind', '/', '/', '--apply-seccomp-then-exec'], 0],
  ])("Codex's bubblewrap with %s", async ([, args, calls]) => {
    const rig = new Rig(helper());
    const env = { BERTH_CODEX_BWRAP: rig.box.write('bwrap', '#!/bin/sh\nprintf "%s\\n" "$*"', 0o755) };
    const { stdout } = await rig.box.run([rig.shim(BUBBLEWRAP), ...args], { env });
    expect([stdout, rig.records().length]).toEqual([`${args.join(' ')}\n`, calls]);
  });

  test.for([
    ['answers', (socket) => socket.write(answerLine({ arg: ['x', 'new', '?'], keep: '2 1' })), 'new given\n'],
    ['never answers', () => {}, 'given\n'],
    ['answers with an error', (socket) => socket.write('{"id":1,"error":{"code":"internal"}}\n'), 'given\n'],
  ])('a stand-in runs the real program when the supervisor %s', async ([, respond, stdout]) => {
    const rig = new Rig(helper());
    await rig.serve(respond);
    const env = { PATH: `${rig.box.path('bin')}:${rig.box.env.PATH}` };
    rig.shim({ path: 'bin/echo', fields: { role: 'filter' } });
    expect(await rig.box.run(['env', 'echo', 'given'], { env })).toMatchObject({ stdout, stderr: '' });
  });
});

test('the helper and TypeScript know the same keys', () => {
  const header = readFileSync(join(CHECKOUT, 'native/fields.h'), 'utf8');
  expect([...header.matchAll(/\bX\((\w+)\)/g)].map(([, key]) => key)).toEqual(FIELD_KEYS);
  const manual = readFileSync(join(CHECKOUT, 'docs/internals/helper.md'), 'utf8');
  expect(FIELD_KEYS.filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
});
