import { copyFileSync, existsSync, linkSync, readFileSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { alive, dispose, PACKAGE, until } from '../support/box.js';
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
    ['without', '-'],
  ])("a KILL to the agent's group takes the command's group, but an ordinary end does not: %s", async ([, tag]) => {
    const rig = new Rig(helper());
    rig.box.write(join(rig.folder, 'wrapper'), `1 ${tag} - - helper 1 1\n\n\n`);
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
    rig.settings('berth_patience=60000');
    let release: () => void;
    await rig.serve((socket) => {
      socket.write(answerLine("say 'berth: waiting'\nberth_wait=60000"));
      release ??= () => socket.write(answerLine("export JOBS='4\n\"é'\nunset OLD"));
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
    ['says to wait and never goes on', (socket) => socket.write(answerLine('berth_wait=100'))],
    ['says to wait and dies', (socket) => socket.end(answerLine('berth_wait=600000'))],
  ])('runs the command, marked, if the supervisor %s', async ([, respond]) => {
    const rig = new Rig(helper());
    await rig.serve(respond);
    const call = rig.start('echo $BERTH_CALL; readlink /proc/$$/fd/9');
    expect((await call.done).stdout).toBe(`${call.pid}\n${rig.folder}/calls/${call.pid}\n`);
  });

  test.for([
    ['the supervisor goes', (socket, pid) => socket.end(answerLine(`berth_pause=600000 berth_paused=${pid}`))],
    ['the bound passes', (socket, pid) => socket.write(answerLine(`berth_pause=50 berth_paused=${pid}`))],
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

  test('holds a text in memory for a route to load, until its socket goes', async () => {
    const rig = new Rig(helper());
    const folder = join(rig.box.path('s'.repeat(120)), 'sessions', SESSION);
    const route = rig.box.write(join(folder, 'route'), 'load-held variables\nexec printenv HELD');
    const value = 'v'.repeat(100_000);
    const holder = rig.box.start([rig.helper, 'hold', folder, 'variables', String(process.pid)], {
      input: `export HELD=${value}\n`,
    });
    await until(() => existsSync(join(folder, 'variables')));
    const env = { BERTH_STATE: rig.box.path('s'.repeat(120)) };
    await until(async () => (await rig.box.run([rig.helper, 'route', route, '--'], { env })).stdout === `${value}\n`);
    rmSync(join(folder, 'variables'));
    expect(await holder.done).toMatchObject({ status: 0, stderr: '' });
  });

  test('follows the route beside its name, and says so if there is none', async () => {
    const { box, helper: program } = new Rig(helper());
    copyFileSync(program, box.path('first'));
    linkSync(box.path('first'), box.path('second'));
    box.write('second.route', 'size berth_size 1610612736\nif "${1}" "a*" exec echo "${berth_size}" "$@"');
    expect((await box.run([box.path('second'), 'a b', "'"])).stdout).toBe("1.5 GiB a b '\n");
    expect(await box.run([box.path('first')])).toMatchObject({
      status: 127,
      stderr: expect.stringContaining('first.route is missing'),
    });
  });

  test.for([
    ['a sandboxed command', ['--bind', '/work', '/work', '--apply-seccomp-then-exec'], 1],
    ['a question about what it supports', ['--help'], 0],
    ["a sandbox that may write Berth's state", ['--bind', '/', '/', '--apply-seccomp-then-exec'], 0],
  ])("Codex's bubblewrap with %s", async ([, args, calls]) => {
    const rig = new Rig(helper());
    const route = join(PACKAGE, 'integrations/codex/bin/bwrap.route');
    const env = { BERTH_CODEX_BWRAP: rig.box.write('bwrap', '#!/bin/sh\nprintf "%s\\n" "$*"', 0o755) };
    const { stdout } = await rig.box.run([rig.helper, 'route', route, '--', ...args], { env });
    expect([stdout, rig.records().length]).toEqual([`${args.join(' ')}\n`, calls]);
  });

  test.for([
    [`env 'a=it'"'"'s' "b=\\$ \\\\" c=\\; printenv x-api-key a b c`, "key\nit's\n$ \\\n;\n"],
    ['echo $((1 + 1)) | cat', '2\n'],
  ])("Claude Code's prefix starts the MCP server %s", async ([script, stdout]) => {
    const rig = new Rig(helper());
    const route = join(PACKAGE, 'integrations/claude/berth-prefix.route');
    const env = { 'x-api-key': 'key', CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS: 'id' };
    expect(await rig.box.run([rig.helper, 'route', route, '--', script], { env })).toMatchObject({
      stdout,
      stderr: '',
    });
  });
});
