import { mkdtempSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Escalation, MOST_SAVING_MS } from '../../src/engine/escalation.js';
import { type Box, until } from '../support/box.js';
import { allGone, awaitFiles, living, MARKS, scenarioBox, startSession } from '../support/scenario.js';

const target = (pid: number, ppid: number, relays = false) => ({ process: { pid, ppid, start: pid }, relays });

test('a writer keeps its family from KILL while it makes progress, and no longer than the bound', () => {
  const [parent, writer, helper, idle] = [target(3, 2), target(4, 3), target(5, 3), target(6, 2)];
  const targets = [target(2, 1, true), parent, writer, helper, idle];
  const play = (writesUntil: number) => {
    const escalation = new Escalation(2000, 0);
    const killedAt = {};
    for (let now = 0; now <= 2 * MOST_SAVING_MS && !killedAt[4]; now += 500) {
      escalation.noteWrites(now <= writesUntil ? [writer.process] : [], targets, now);
      const kills = escalation.plan(targets, now).filter(({ signal }) => signal === 'KILL');
      for (const step of kills) killedAt[step.target.pid] ??= now;
      expect([escalation.isKilling(now), escalation.isOver(targets, now)]).toEqual([!!killedAt[4], false]);
    }
    return killedAt;
  };
  expect(play(-1)).toEqual({ 3: 2000, 4: 2000, 5: 2000, 6: 2000 });
  expect(play(20_000)).toEqual({ 3: 22_000, 4: 22_000, 5: 22_000, 6: 2000 });
  expect(play(Number.POSITIVE_INFINITY)).toEqual({ 3: 60_000, 4: 60_000, 5: 60_000, 6: 2000 });
});

/** After TERM it does `step` until the file `go` exists, and then notes that it finished. */
function stubborn(box: Box, name: string, step: string, redirection = '>/dev/null'): string {
  box.write(
    `${name}.pl`,
    `$| = 1; $SIG{TERM} = sub { $asked = 1 }; open P, '>${name}'; print P "$$\\n"; close P;
    until ($asked && -e 'go') { select undef, undef, undef, 0.05; if ($asked) { ${step} } }
    open D, '>${name}.done'; print D 'saved'`,
  );
  return `perl ${name}.pl ${redirection} &`;
}

describe.each(MARKS)('with %s marks', (marks) => {
  test('what writes files after TERM finishes, and what idles or only talks is killed', async () => {
    const box = scenarioBox(marks, '[cleanup]\ngrace = "1s"\n');
    // macOS has no file system in memory.
    const memory = mkdtempSync(marks === 'macOS' ? box.path('saving') : '/dev/shm/saving');
    onTestFinished(() => rmSync(memory, { recursive: true }));
    const scripts = {
      disk: stubborn(box, 'disk', `open F, '>>data'; print F 'x'; close F`),
      memory: stubborn(box, 'memory', `print 'x'`, `>${memory}/data`),
      parent: stubborn(box, 'parent', `system 'while [ ! -e go ]; do echo x >>more; sleep 0.05; done'`),
      idle: stubborn(box, 'idle', ''),
      talker: stubborn(box, 'talker', `print 'x' x 100`, ''),
    };
    const names = Object.keys(scripts);
    // The talker works elsewhere, as it would if the others were not in this test.
    box.write('talker.pl', box.read('talker.pl').replace('close P;', `close P; chdir '${box.home}';`));
    box.write('call.sh', `${Object.values(scripts).join('\n')}\n${awaitFiles(...names)}`);
    const session = await startSession(box, '"$BERTH_SHELL" call.sh');
    const ended = session.end();
    await allGone(box, ['idle', 'talker']);
    const { message } = await until(async () => (await box.json(['log'])).find(({ event }) => event === 'saving'));
    expect(message).toMatch(/^put off KILL for perl .*still writing files, and has up to 60 s/);
    expect(await living(box, names)).toEqual(['disk', 'memory', 'parent']);
    box.write('go', '');
    await ended;
    expect(['disk', 'memory', 'parent'].map((name) => box.read(`${name}.done`))).toEqual(['saved', 'saved', 'saved']);
  });
});

test('a stop for a cap waits for no save', async () => {
  const box = scenarioBox('native', 'cgroup = "off"\n');
  const writer = stubborn(box, 'writer', `open F, '>>data'; print F 'x'; close F`);
  box.write('call.sh', `${writer}\n${awaitFiles('writer')}; for i in $(seq 30); do sleep 300 & done; wait`);
  const session = await startSession(box, '"$BERTH_SHELL" call.sh', { flags: ['--call-tasks', '16'] });
  await allGone(box, ['writer']);
  await session.end();
  const events = (await box.json(['log'])).map(({ event }) => event);
  expect([events.includes('capped'), events.includes('saving')]).toEqual([true, false]);
});
