import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { alive } from '../support/box.js';
import {
  allGone,
  awaitFiles,
  killAll,
  living,
  MARKS,
  scenarioBox,
  sessionGone,
  sleeper,
  startSession,
} from '../support/scenario.js';

const SHORT_GRACE = '[cleanup]\ngrace = "300ms"\n';

describe.each(MARKS)('with %s marks', (marks) => {
  // Without a tag, a process that drops its environment is known only if a look caught it with its parent alive.
  const unmarked = marks === 'native' ? '' : `${awaitFiles('emptied', 'titled')}; berth ps >/dev/null`;
  const CALL = `${sleeper('plain')} &
    nohup ${sleeper('nohup')} &
    perl -MPOSIX -e 'setsid; exec @ARGV' ${sleeper('setsid')} &
    (${sleeper('forked')} &)
    (perl -MPOSIX -e 'setsid; exec @ARGV' env -i ${sleeper('emptied')} &
     perl -e '$0 = "x" x 4000; open my $f, ">titled"; print $f $$; close $f; sleep 300' >/dev/null 2>&1 &
     ${unmarked})
    sh -c 'trap "" TERM HUP; echo $$ >stubborn; exec sleep 300' >/dev/null 2>&1 &
    sh -c 'echo $$ >suspended; kill -STOP $$; sleep 300' >/dev/null 2>&1 &
    berth run --no-env -- sh -c 'echo $$ >nested; "$BERTH_SHELL" inner.sh; exec sleep 300' >/dev/null 2>&1 &`;
  const LEFTOVERS = [
    'plain',
    'nohup',
    'setsid',
    'forked',
    'emptied',
    'titled',
    'stubborn',
    'suspended',
    'nested',
    'inner',
    'mcp',
    'busy',
  ];

  test.for(['exit', 'SIGTERM', 'SIGHUP', 'SIGKILL'])(
    'after %s every leftover is gone and every bystander lives',
    async (ending) => {
      const box = scenarioBox(marks, SHORT_GRACE);
      box.write('call.sh', CALL);
      box.write('inner.sh', `${sleeper('inner')} &`);
      box.write('busy.sh', sleeper('busy'));
      const other = await startSession(box, `${sleeper('others')} &`, { name: 'other' });
      const session = await startSession(box, `"$BERTH_SHELL" call.sh; ${sleeper('mcp')} & "$BERTH_SHELL" busy.sh &`);
      box.start(['sh', '-c', sleeper('twin')]);
      expect(await living(box, LEFTOVERS)).toEqual(LEFTOVERS);

      if (ending !== 'exit') process.kill(session.pid, ending);
      const { status, signal, stderr } = await (ending === 'exit' ? session.end() : session.run.done);
      expect(signal ?? status).toBe(ending === 'exit' ? 0 : ending);
      expect(await living(box, LEFTOVERS)).toEqual([]);
      expect(await living(box, ['twin', 'other', 'others'])).toEqual(['twin', 'other', 'others']);
      expect(stderr).toMatch(/^berth: stopped \d+ leftover processes \(.*\)\. .*`berth keep -- CMD`\.\n$/);

      const log = await box.json(['log']);
      const entryFor = async (name) => {
        const pid = await box.pid(name);
        return log.find((entry) => entry.pid === pid);
      };
      expect(await entryFor('plain')).toMatchObject({
        event: 'stopped',
        session: session.id,
        signal: 'TERM',
        reason: 'its agent ended',
      });
      expect(await entryFor('stubborn')).toMatchObject({ signal: 'KILL' });
      await other.end();
      await killAll(box, ['twin']);
    },
  );

  test('a server started in one call is there for the next, and a clean run prints nothing', async () => {
    const box = scenarioBox(marks);
    box.write('one.sh', `${sleeper('server')} & ${awaitFiles('server')}`);
    const script = '"$BERTH_SHELL" one.sh; berth ps >/dev/null; "$BERTH_SHELL" -c "kill -0 $(cat server) && echo up"';
    expect((await box.berth(['run', 'sh', '-c', script])).stdout).toBe('up\n');
    expect(await box.berth(['run', 'true'])).toMatchObject({ status: 0, stdout: '', stderr: '' });
  });

  test("a leftover's TERM handler has the grace period, and so do the commands that it starts", async () => {
    const box = scenarioBox(marks, '[cleanup]\ngrace = "30s"\n');
    box.write('locker.sh', `trap 'sleep 0.3 && rm lock; exit' TERM; : >lock; sleep 300 & echo $$ >locker; wait`);
    await (await startSession(box, `sh locker.sh & ${awaitFiles('locker')}`)).end();
    expect(existsSync(box.path('lock'))).toBe(false);
  });

  test('killing `berth run` ends the agent, and its leftovers go', async () => {
    const box = scenarioBox(marks);
    const run = box.start(['berth', 'run', 'sh', '-c', `${sleeper('left')} & echo $$ >agent; exec sleep 300`]);
    await Promise.all([box.pid('agent'), box.pid('left')]);
    run.kill('SIGKILL');
    await allGone(box, ['agent', 'left']);
  });

  test.for(['SIGTERM', 'SIGKILL'])(
    'a call that the agent stops with %s takes its processes with it',
    async (signal) => {
      const box = scenarioBox(marks, SHORT_GRACE);
      box.write('early.sh', `${sleeper('early')} &`);
      box.write('task.sh', `perl -MPOSIX -e 'setsid; exec @ARGV' ${sleeper('server')} & sleep 300`);
      const session = await startSession(box, '"$BERTH_SHELL" early.sh; "$BERTH_SHELL" task.sh & echo $! >task');
      await box.pid('server');
      process.kill(await box.pid('task'), signal);
      await allGone(box, ['server']);
      expect(await living(box, ['agent', 'early'])).toEqual(['agent', 'early']);
      await session.end();
    },
  );

  test('`berth stop` stops one call, then the session', async () => {
    const box = scenarioBox(marks);
    for (const name of ['one', 'two']) box.write(`${name}.sh`, `${sleeper(name)} &`);
    const session = await startSession(box, '"$BERTH_SHELL" one.sh; "$BERTH_SHELL" two.sh');
    const [one] = await Promise.all([box.pid('one'), box.pid('two')]);
    const { calls } = (await box.json(['ps'])).sessions[0];
    const call = calls.find(({ processes }) => processes.some(({ pid }) => pid === one));
    expect((await box.json(['stop', call.id])).stopped.map(({ pid }) => pid)).toContain(one);
    expect(await living(box, ['one', 'two', 'agent'])).toEqual(['two', 'agent']);

    expect(await box.berth(['stop', 'zzzzzzz'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('berth ps'),
    });
    expect((await box.berth(['stop', session.id])).status).toBe(0);
    expect(await living(box, ['two', 'agent'])).toEqual([]);
    expect((await session.run.done).signal).toBe('SIGTERM');
  });

  test("a nested session's end stops neither its parent nor a sibling, and it ends with its parent", async () => {
    const box = scenarioBox(marks);
    box.write('nested.sh', 'sleep 300 & echo $! >$1.left; echo $$ >$1; exec sleep 300');
    const nest = (name) => `"$BERTH_SHELL" -c 'berth run --no-env sh nested.sh ${name} >/dev/null 2>&1 &'`;
    const session = await startSession(box, `${sleeper('server')} & ${nest('a')}; ${nest('b')}`);
    await Promise.all([box.pid('a'), box.pid('b')]);
    const { sessions } = await box.json(['ps']);
    expect(sessions.map(({ tree, parent }) => [tree, parent])).toEqual(
      [null, session.id, session.id].map((parent) => [session.id, parent]),
    );

    process.kill(await box.pid('a'), 'SIGKILL');
    await allGone(box, ['a.left']);
    expect(await living(box, ['agent', 'server', 'b', 'b.left'])).toHaveLength(4);
    await session.end();
    expect(await living(box, ['server', 'b', 'b.left'])).toEqual([]);
  });

  test('nesting stops at the depth limit and at the limit on live agents, with a refusal', async () => {
    const box = scenarioBox(marks, '[limits]\nmax_depth = 3\nmax_agents = 4\n');
    box.write('again.sh', 'echo level $1; [ $1 -ge 6 ] || berth run --no-env sh again.sh $(($1 + 1))');
    const deep = await box.berth(['run', '--no-env', 'sh', 'again.sh', '1']);
    expect(deep).toMatchObject({ status: 1, stdout: 'level 1\nlevel 2\nlevel 3\n' });
    expect(deep.stderr).toMatch(/^berth: refused .*depth limit of 3.*limits\.max_depth/);

    const three = ['a', 'b', 'c'].map((name) => `berth run --no-env ${sleeper(name)} &`).join('\n');
    const wide = await box.berth([
      'run',
      '--no-env',
      'sh',
      '-c',
      `${three}\n${awaitFiles('a', 'b', 'c')}; berth run --no-env echo fifth`,
    ]);
    expect(wide).toMatchObject({ status: 1, stdout: '' });
    expect(wide.stderr).toMatch(/^berth: refused .*4 live agents.*limits\.max_agents/);
  });

  test("a process that only copied the session's environment is left alone", async () => {
    const box = scenarioBox(marks);
    const session = await startSession(box);
    const copy = box.start(['sleep', '300'], { env: { BERTH_SESSION: session.id } });
    await session.end();
    await sessionGone(box, session.id);
    expect(alive(copy.pid)).toBe(true);
    expect(await box.json(['log'])).toContainEqual(expect.objectContaining({ event: 'spared', pid: copy.pid }));
  });
});
