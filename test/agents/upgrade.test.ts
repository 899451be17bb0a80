import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { macPackage } from '../mac/mac.js';
import { Agents, shellLine } from '../support/agents.js';
import { alive, type Box, dispose, until } from '../support/box.js';
import { allGone, awaitFiles, living, MARKS, scenarioBox, sleeper, startSession } from '../support/scenario.js';
import { hog } from './trial.js';
import { ensureArguments, Installation, RELEASES } from './upgrade-machine.js';

const CONFIG = '[limits]\ncall_memory = "150M"\n[cleanup]\ngrace = "200ms"\n';
const CAPPED = expect.stringContaining("berth: this command was stopped at the call's memory limit of 150 MiB");
const leave = (name: string) => `setsid ${sleeper(name)} & ${awaitFiles(name)}`;

/** Has a session of `startSession` run a command line, and returns what that printed. */
async function runIn(box: Box, session: { send(line: string): void }, argv: string): Promise<string> {
  box.write('printed', '');
  session.send(`${argv} >printing 2>&1 </dev/null; echo "status $?" >>printing; mv printing printed`);
  return until(() => box.read('printed'), 90_000);
}

async function askBroker(socket: string): Promise<number> {
  const client = connect(socket);
  client.write('hello\n');
  const [answer] = await once(client, 'data');
  client.destroy();
  return Number(String(answer));
}

const SITUATIONS = RELEASES.flatMap((release) => MARKS.map((marks) => ({ release, marks })));

test.for(SITUATIONS)(
  'the supervisor of $release is replaced unasked, and the new one takes over all that it had ($marks marks)',
  async ({ release, marks }, context) => {
    const box = scenarioBox(marks, CONFIG);
    const agents = await Agents.start(context, box, 'claude');
    const installed = new Installation(context, box, release, marks === 'macOS' ? macPackage : undefined);
    await installed.berth('setup', 'claude');
    const bystander = box.start(['sleep', '600']);
    const call = (session, script: string) => runIn(box, session, `"$BERTH_SHELL" ${shellLine(['-c', script])}`);
    const claude = agents.conversation();
    const turn = async (...steps: string[]) => {
      agents.steps(steps);
      await claude.say('RUN:go');
      return agents.results();
    };

    const session = await startSession(box);
    await call(session, `${leave('left')}; ${leave('kept')}`);
    const kept = await box.pid('kept');
    onTestFinished(() => dispose(kept));
    await installed.berth('keep', String(kept));
    const ensure = shellLine(['berth', ...ensureArguments('shared', '--idle', '1s')]);
    const ensureIn = async (holder) => JSON.parse((await call(holder, ensure)).split('\n')[0]);
    const broker = await ensureIn(session);
    const [claudeId] = await turn(`${leave('claude-left')}; echo $BERTH_SESSION`);
    const spanning = `echo $$ >spanning; ${awaitFiles('gate')}; echo over; exit 5`;
    session.send(`("$BERTH_SHELL" ${shellLine(['-c', spanning])} >span 2>&1; echo $? >span.status) </dev/null &`);
    await box.pid('spanning');
    const oldSupervisor = await installed.supervisorPid();

    const before = await installed.json('ps');
    const oldLog = await installed.json('log', '--no-calls');

    installed.upgrade();

    const listed = async () => (await installed.json('ps')).sessions.map(({ id }) => id).sort();
    expect(await listed()).toEqual([session.id, claudeId].sort());
    expect(alive(oldSupervisor)).toBe(false);
    expect((await installed.json('daemon', 'status')).version).toBe((await installed.berth('--version')).trim());
    // The first release had neither ports nor records of kept processes.
    const stored = ({ sessions, kept }) => ({
      sessions: sessions
        .map(({ id, pid, startedAt, workspace, port }) => ({ id, pid, startedAt, workspace, ...(port && { port }) }))
        .sort((a, b) => a.pid - b.pid),
      ...(kept && { kept: kept.map(({ name, pid }) => ({ name, pid })) }),
    });
    expect(stored(await installed.json('ps'))).toMatchObject(stored(before));
    expect(await installed.json('log', '--no-calls')).toEqual(expect.arrayContaining(oldLog));
    // The old wrapper began this call, and its package is gone by the time that it ends.
    box.write('gate', 'open');
    expect([await box.pid('span.status'), box.read('span')]).toEqual([5, expect.stringMatching(/^over\n/)]);
    expect(await call(session, 'echo ran; exit 7')).toBe('ran\nstatus 7\n');
    await call(session, leave('left-later'));
    expect(await turn(`${leave('claude-left-later')}; echo ran`)).toEqual(['ran']);

    const newcomer = await startSession(box, '', { name: 'newcomer' });
    expect(await call(newcomer, hog(300))).toEqual(CAPPED);
    await call(newcomer, leave('newcomer-left'));
    expect(await ensureIn(newcomer)).toEqual({ ...broker, started: false });
    const [{ holders }] = await installed.json('broker', 'ls');
    expect(holders.sort()).toEqual([session.id, newcomer.id].sort());

    const ofSession = ['left', 'left-later'];
    const ofClaude = ['claude-left', 'claude-left-later'];
    const ofNewcomer = ['newcomer-left', 'shared.starts', 'shared.child'];
    const everything = [...ofSession, ...ofClaude, ...ofNewcomer];
    expect(await living(box, everything)).toEqual(everything);
    expect(await session.end()).toMatchObject({ status: 0 });
    await allGone(box, ofSession);
    expect(await living(box, everything)).toEqual([...ofClaude, ...ofNewcomer]);
    claude.child.kill('SIGKILL');
    // The first release's prefix marks a call with scripts from its own package, and these marks have nothing else.
    if (release === '6b5b2e3' && marks === 'macOS') dispose(await box.pid('claude-left-later'));
    await allGone(box, ofClaude);
    expect(await askBroker(broker.socket)).toBe(broker.pid);
    expect(await newcomer.end()).toMatchObject({ status: 0 });
    await allGone(box, ofNewcomer);
    await until(async () => (await listed()).length === 0 && (await installed.json('broker', 'ls')).length === 0);

    expect([alive(kept), alive(bystander.pid), existsSync(broker.socket)]).toEqual([true, true, false]);
    expect((await installed.json('log')).filter(({ event }) => event === 'problem')).toEqual([]);
  },
);
