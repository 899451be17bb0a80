// The rig reads a call's output to its end, as the agents do that a background process would hang.
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { alive, until } from '../support/box.js';
import { answerLine, Rig, SHIPPED, sanitizedHelper } from './rig.js';

const WAIT_FOR_GO = 'until [ -e go ]; do sleep 0.02; done';

describe.each([
  ['as shipped', () => SHIPPED],
  ['under ASan and UBSan', sanitizedHelper],
])('the helper %s, for an agent that waits for the end of the output,', (_, helper) => {
  function open() {
    const rig = new Rig(helper());
    const fields = { role: 'shell', program: '/bin/bash', held_output: 'held<holder>, see <file>' };
    const shell = rig.shim({ path: 'shim/bash', fields });
    const start = (script: string) => {
      const call = rig.box.start([shell, '-c', script], { input: '' });
      return { pid: call.pid, done: once(call, 'close').then(() => call.done) };
    };
    const fileOf = (call) => join(rig.folder, 'output', String(call.pid));
    return { rig, box: rig.box, shell, start, fileOf };
  }

  test("returns with the shell's status, and sends the holder's further output to a file", async () => {
    const { rig, box, start, fileOf } = open();
    await rig.serve((socket, { op }) => socket.write(answerLine(op === 'call.holder' ? { output: ' by sh' } : {})));
    const call = start(
      `setsid sh -c '${WAIT_FOR_GO}; echo late; echo later >&2; echo $? >done' & echo started; exit 3`,
    );
    const stderr = `\nheld by sh, see ${fileOf(call)}\n`;
    expect(await call.done).toMatchObject({ status: 3, stdout: 'started\n', stderr });

    const { copier } = rig.requests.find(({ op }) => op === 'call.holder').params;
    expect(alive(copier)).toBe(true);
    box.write('go', '');
    await until(() => !alive(copier));
    expect([box.read(fileOf(call)), box.read('done')]).toEqual(['late\nlater\n', '0\n']);
    expect(statSync(fileOf(call)).mode & 0o777).toBe(0o600);
  });

  test('never blocks a holder, and keeps at most 1 MiB of its newest output, with no supervisor', async () => {
    const { box, start, fileOf } = open();
    const call = start(`(${WAIT_FOR_GO}; seq 2000000) &`);
    expect((await call.done).stderr).toBe(`\nheld, see ${fileOf(call)}\n`);
    box.write('go', '');
    await until(() => box.read(fileOf(call)).endsWith('\n1999999\n2000000\n'));
    expect(statSync(fileOf(call)).size).toBeGreaterThanOrEqual(2 ** 19);
    expect(statSync(fileOf(call)).size).toBeLessThanOrEqual(2 ** 20);
  });

  test('loses no line of a holder that prints while the call returns', async () => {
    const { box, start, fileOf } = open();
    const call = start('(n=0; until [ -e go ]; do echo $((n++)); sleep 0.001; done; echo end) &');
    const { stdout } = await call.done;
    box.write('go', '');
    await until(() => box.read(fileOf(call)).endsWith('end\n'));
    const lines = (stdout + box.read(fileOf(call))).split('\n').slice(0, -2);
    expect(lines).toEqual(lines.map((_, at) => String(at)));
  });

  test('passes on all output that comes promptly, and says nothing', async () => {
    const { box, start } = open();
    const { stdout, stderr } = await start('exec > >(sleep 0.3; tee log); seq 300000; echo bad >&2').done;
    expect(stdout.length).toBe(1_988_895);
    expect([stdout === box.read('log'), stderr]).toEqual([true, 'bad\n']);
  });

  test('keeps the order of the two streams, and the kind of each', async () => {
    const { box, shell } = open();
    const script = 'for n in $(seq 500); do echo e$n >&2; echo o$n; done; stat -Lc %F /dev/fd/1 /dev/fd/2';
    const through = async (program: string) =>
      (await box.run(['sh', '-c', '"$0" -c "$1" 2>&1 | cat; "$0" -c "$1"', program, script])).stdout;
    expect(await through(shell)).toBe(await through('bash'));
    expect(await through(shell)).toMatch(/fifo\nfifo\n.*socket\nsocket\n$/s);
  });

  test('lets a command find out that its reader has gone, and leaves a file or a terminal alone', async () => {
    const { box, shell } = open();
    const script = '"$0" -c yes | head -n 1; echo ${PIPESTATUS[0]}; "$0" -c "readlink /dev/fd/1" >file';
    expect((await box.run(['bash', '-c', script, shell])).stdout).toBe('y\n141\n');
    expect(box.read('file')).toBe(`${box.path('file')}\n`);
  });

  test('ends the output when the helper is killed, and the holder runs on', async () => {
    const { box, start, fileOf } = open();
    const call = start(`setsid sh -c 'echo >ready; ${WAIT_FOR_GO}; echo late' & wait`);
    await until(() => box.read('ready'));
    process.kill(call.pid, 'SIGKILL');
    await call.done;
    box.write('go', '');
    await until(() => box.read(fileOf(call)) === 'late\n');
  });
});
