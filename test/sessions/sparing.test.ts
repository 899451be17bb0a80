import { describe, expect, test } from 'vitest';
import { matchSpare, ruleFromConfig } from '../../src/engine/spare.js';
import { SPARE_LIST } from '../../src/engine/spare-list.js';
import { need, until, which } from '../support/box.js';
import {
  allGone,
  awaitFiles,
  killAll,
  living,
  MARKS,
  scenarioBox,
  sleeper,
  startSession,
} from '../support/scenario.js';

const processOf = (line: string) => {
  const argv = line.split('|');
  return { name: argv[0].split('/').at(-1).slice(0, 15), argv };
};

test.each([
  'tmux|new|-d',
  'SCREEN|-dmS|x',
  'ssh-agent|-s',
  'gpg-agent|--daemon',
  'ssh: /home/u/.ssh/cm-host [mux]',
  'ssh|-fNM|host',
  'ssh|-o|ProxyCommand=nc %h %p|host|-M',
  'ssh|-oControlMaster=auto|host|true',
  'ssh|-p|22|-o|ControlPersist 10m|host',
  'PM2 v7.0.4: God Daemon (/home/u/.pm2)',
  'node|/repo/node_modules/pm2/lib/Daemon.js',
  '/usr/bin/python3|/usr/bin/supervisord|-c|x.conf',
  'pueued|-d',
  '/usr/bin/java|-cp|x.jar|org.gradle.launcher.daemon.bootstrap.GradleDaemon|8.5',
  'bazel(project)|-Xmx1g',
  'watchman|--foreground',
  'adb|-L|tcp:5037|fork-server|server',
  '/usr/lib/git-core/git|gc|--auto',
  'git|-C|repo|maintenance|run',
  'qemu-system-x86_64|-m|512',
  'limactl|hostagent',
  '/usr/share/code/code|.',
  'emacs|--daemon',
  '/opt/google/chrome/chrome|https://example.com',
  '/opt/google/chrome/chrome --profile-directory=Default https://example.com',
  'firefox|-profile|/home/u/.mozilla/work',
  '/Applications/Preview.app/Contents/MacOS/Preview',
  '/Applications/Setapp/TablePlus.app/Contents/MacOS/TablePlus',
  '/Applications/Unity/Hub/Editor/6000.0/Unity.app/Contents/MacOS/Unity',
  '/Applications/Xcode.app/Contents/Developer/Applications/Simulator.app/Contents/MacOS/Simulator',
])('%s is spared', (line) => expect(matchSpare(processOf(line), SPARE_LIST)).toBeDefined());

test.each([
  'ssh|host|sleep|100',
  'ssh|host|git|diff|-M',
  'ssh|host|git diff -M',
  'ssh|-lMike|host|grep|ControlPersist|[mux]',
  'ssh|-o|ControlPersist=no|host',
  'node|/repo/node_modules/.bin/pm2|logs',
  'node|/repo/lib/Daemon.js',
  'git|commit|-m|gc',
  'java|-jar|server.jar',
  'sleep|tmux',
  'node|server.js|--editor|code',
  'emacs|--batch',
  'chrome|--headless=new',
  'chromium|--remote-debugging-port=9222',
  'chrome|--user-data-dir=/tmp/puppeteer_profile',
  'firefox|-profile|/tmp/rust_mozprofile',
  '/opt/google/chrome/chrome --type=renderer --lang=en',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome|--headless',
  '/Applications/Xcode.app/Contents/Developer/Library/Python.app/Contents/MacOS/Python|-m|http.server',
])('%s is not spared', (line) => expect(matchSpare(processOf(line), SPARE_LIST)).toBeUndefined());

test("a config entry is text with * as its only wildcard, and finds an interpreter's script", () => {
  const spares = (entry, line) => !!matchSpare(processOf(line), [ruleFromConfig(entry)]);
  expect(spares('redis-*', 'redis-server|:6379')).toBe(true);
  expect(spares('c++(', 'c++(')).toBe(true);
  expect(spares('a.b', 'axb')).toBe(false);
  expect(spares('serve.py', '/usr/bin/python3|/srv/serve.py')).toBe(true);
  expect(spares({ name: 'java', args: 'my.jar' }, 'java|-jar|other.jar')).toBe(false);
});

describe.each(MARKS)('with %s marks', (marks) => {
  test('tmux is spared with its jobs, even a detached one, and an agent started there is a new root', async (context) => {
    need(context, which('tmux'), 'tmux');
    const box = scenarioBox(marks);
    const tmux = ['tmux', '-S', box.path('socket')];
    box.write('early.sh', `nohup ${sleeper('early')} & ${awaitFiles('early')}`);
    box.write('late.sh', `env -i nohup ${sleeper('late')} & ${awaitFiles('late')}`);
    box.write('wrapped.sh', `${sleeper('wrapped')} &`);
    box.write('root.sh', `${sleeper('rootleft')} & echo $$ >root; exec sleep 300`);
    box.write('call.sh', `${tmux.join(' ')} new -d 'sleep 300' ';' new-window 'sh early.sh'; ${sleeper('left')} &`);
    const session = await startSession(box, '"$BERTH_SHELL" call.sh');
    await until(async () =>
      (await box.json(['ps'])).sessions[0].spared.some(({ name }) => /^tmux(: server)?$/.test(name)),
    );
    for (const job of ['sh late.sh', '"$BERTH_SHELL" wrapped.sh; sleep 300', 'berth run --no-env sh root.sh']) {
      await box.run([...tmux, 'new-window', job]);
    }
    const spared = ['early', 'late', 'wrapped', 'root', 'rootleft'];
    await living(box, spared);
    expect((await box.json(['ps'])).sessions.map(({ parent }) => parent)).toEqual([null, null]);

    const { stderr } = await session.end();
    expect(await living(box, [...spared, 'left'])).toEqual(spared);
    expect(stderr).toMatch(/^berth: stopped 1 leftover process \(sleep\); spared .*tmux/);
    process.kill(await box.pid('root'), 'SIGKILL');
    await allGone(box, ['rootleft']);
    await box.run([...tmux, 'kill-server']);
    await killAll(box, spared);
  });

  test("ssh-agent, a listed daemon and the user's browser are spared, and a driven browser is not", async (context) => {
    need(context, which('ssh-agent'), 'ssh-agent');
    const box = scenarioBox(marks, '[cleanup]\nspare = ["shared-*"]\n');
    const daemon = '#!/bin/sh\nsleep 300 & echo $! >$1.child; echo $$ >$1; wait';
    for (const name of ['chromium', 'shared-cache']) box.write(`../bin/${name}`, daemon, 0o755);
    box.write(
      'call.sh',
      `eval "$(ssh-agent -s)"; echo $SSH_AGENT_PID >keys
      chromium opened & chromium driven --headless & shared-cache listed &
      ${awaitFiles('opened', 'driven', 'listed')}`,
    );
    await (await startSession(box, '"$BERTH_SHELL" call.sh >/dev/null 2>&1')).end();
    const spared = ['keys', 'opened', 'opened.child', 'listed', 'listed.child'];
    expect(await living(box, [...spared, 'driven', 'driven.child'])).toEqual(spared);
    const reasons = (await box.json(['log'])).filter(({ event }) => event === 'spared').map(({ reason }) => reason);
    // ssh-agent hides its environment, so without a tag it is never seen to be the session's.
    expect(reasons).toEqual(
      expect.arrayContaining(['browser', 'listed in the config', ...(marks === 'native' ? ['key agent'] : [])]),
    );
    await killAll(box, spared);
  });
});
