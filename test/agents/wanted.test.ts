// Real programs that somebody still wants when the session has ended.
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { alive, type Box, dispose, LAB, need, until, which } from '../support/box.js';
import { allGone, killAll, living, MARKS, scenarioBox, startSession } from '../support/scenario.js';

const PM2 = join(LAB, 'npm-tools/node_modules/.bin/pm2');
const SSHD = '/usr/sbin/sshd';

/** Starts a session and waits until one call of it has returned. */
function sessionAfter(box: Box, call: string) {
  box.write('call.sh', call);
  return startSession(box, '"$BERTH_SHELL" call.sh >call.out 2>&1 </dev/null');
}

function freePort(): Promise<number> {
  return new Promise((resolve) => {
    const server = createServer().listen(0, '127.0.0.1', () => {
      const { port } = server.address();
      server.close(() => resolve(port));
    });
  });
}

/** An sshd of the test's own, which is both the jump host and the host behind it. */
async function startSshd(box: Box): Promise<void> {
  const [port, key] = [await freePort(), box.path('key')];
  await box.run(['ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const server = [`ListenAddress 127.0.0.1:${port}`, `HostKey ${key}`, `AuthorizedKeysFile ${key}.pub`];
  box.write('sshd_config', [...server, 'PidFile none', 'StrictModes no'].join('\n'));
  const shared = ['ProxyJump jump', 'ControlMaster auto', `ControlPath ${box.path('master')}`, 'ControlPersist 5m'];
  const any = ['HostName 127.0.0.1', `Port ${port}`, `IdentityFile ${key}`, 'UserKnownHostsFile /dev/null'];
  box.write('ssh_config', ['Host shared', ...shared, 'Host *', ...any, 'StrictHostKeyChecking no'].join('\n'));
  const { output } = box.start([SSHD, '-D', '-e', '-f', box.path('sshd_config')]);
  await until(() => output.stderr.includes('Server listening'));
}

describe.each(MARKS)('with %s marks', (marks) => {
  test('redis saves every key, although that takes twice the grace period', async (context) => {
    need(context, which('redis-server'), 'redis-server');
    // It has just had a request, and would otherwise linger.
    const box = scenarioBox(marks, '[cleanup]\nlinger = 0\nfinish = 0\n');
    // A new title would wipe the marker, which is all that macOS has.
    const session = await sessionAfter(
      box,
      `redis-server --port 0 --unixsocket redis.sock --set-proc-title no --save '3600 1' --rdbcompression no \\
        --rdb-key-save-delay 100000 --enable-debug-command yes >/dev/null & echo $! >redis
      until redis-cli -s redis.sock debug populate 40 key 65536; do sleep 0.05; done`,
    );
    await session.end();
    await allGone(box, ['redis']);
    expect((await box.run(['redis-check-rdb', 'dump.rdb'])).stdout).toContain('40 keys read');
    const log = await box.json(['log']);
    expect(log.find(({ event }) => event === 'saving').message).toContain('redis-server');
    expect(log.filter(({ signal }) => signal === 'KILL')).toEqual([]);
  });

  test("the user's app lives on in a pm2 that the agent started", async (context) => {
    need(context, existsSync(PM2), 'pm2 (run .ci/install)');
    const box = scenarioBox(marks, '[cleanup]\nlinger = "0s"\n');
    const session = await sessionAfter(box, `${PM2} list`);
    box.write('app.sh', 'echo $$ >app; exec sleep 300');
    expect((await box.run([PM2, 'start', 'app.sh'])).status).toBe(0);
    const started = [join(box.home, '.pm2/pm2.pid'), 'app'];
    await living(box, started);
    await session.end();
    expect(await living(box, started)).toEqual(started);
    await killAll(box, started);
  });

  test("the user's ssh goes on through a master and a jump host that the agent opened", async (context) => {
    need(context, existsSync(SSHD), 'sshd');
    const box = scenarioBox(marks);
    await startSshd(box);
    const ssh = ['ssh', '-F', box.path('ssh_config')];
    const session = await sessionAfter(box, `${ssh.join(' ')} shared true`);
    const user = box.start([...ssh, 'shared', 'cat']);
    const echoes = (line: string) => {
      user.stdin.write(`${line}\n`);
      return until(() => user.output.stdout.includes(line));
    };
    await echoes('hello');
    await session.end();
    await echoes('still connected');

    const { pid: proxy } = (await box.json(['log'])).find(({ reason }) => reason?.startsWith('part of spared'));
    onTestFinished(() => dispose(proxy));
    await box.run([...ssh, '-O', 'exit', 'shared']);
    expect(await until(() => !alive(proxy))).toBe(true);
  });
});
