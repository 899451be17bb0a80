import { once } from 'node:events';
import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { AGENT_NAMES, Agents, FINAL_TEXT, shellLine } from '../support/agents.js';
import { alive, Box, dispose, until } from '../support/box.js';
import { allGone, awaitFiles, living, MARKS, scenarioBox, sleeper, startSession } from '../support/scenario.js';
import { hog, Trial } from './trial.js';
import { ensureArguments, Installation } from './upgrade-machine.js';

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

// With the portable marks, which are macOS's, the old supervisor is killed and has no chance to tidy up.
const SITUATIONS = MARKS.flatMap((marks) => ['old', 'new'].map((supervisor) => ({ marks, supervisor })));

test.for(SITUATIONS)(
  'sessions, a broker and a kept process outlive an upgrade, and the $supervisor supervisor cleans up ($marks marks)',
  async ({ marks, supervisor }, context) => {
    const box = scenarioBox(marks, CONFIG);
    const agents = await Agents.start(context, box, 'claude');
    const installed = new Installation(context, box);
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
    const spanning = `echo $$ >spanning; ${awaitFiles('gate')}; exec ${hog(300)}`;
    session.send(`("$BERTH_SHELL" ${shellLine(['-c', spanning])} >span 2>&1; echo $? >span.status) </dev/null &`);
    await box.pid('spanning');
    const oldSupervisor = await installed.supervisorPid();

    installed.upgrade();
    if (supervisor === 'new') await installed.replaceSupervisor(marks === 'portable' ? 'kill' : 'stop');

    const listed = async () => (await installed.json('ps')).sessions.map(({ id }) => id).sort();
    expect(await listed()).toEqual([session.id, claudeId].sort());
    // The old wrapper began this call, and its package is gone by the time that it ends.
    box.write('gate', 'open');
    expect(await box.pid('span.status')).toBeGreaterThan(128);
    expect(box.read('span')).toEqual(CAPPED);
    expect(await call(session, 'echo "call $BERTH_CALL"; exit 7')).toMatch(/^call \d+\nstatus 7\n$/);
    expect(await call(session, hog(300))).toEqual(CAPPED);
    await call(session, leave('left-later'));
    expect(await turn(hog(300), `${leave('claude-left-later')}; echo $BERTH_SESSION`)).toEqual([CAPPED, claudeId]);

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
    await allGone(box, ofClaude);
    expect(await askBroker(broker.socket)).toBe(broker.pid);
    expect(await newcomer.end()).toMatchObject({ status: 0 });
    await allGone(box, ofNewcomer);
    await until(async () => (await listed()).length === 0 && (await installed.json('broker', 'ls')).length === 0);

    expect([alive(kept), alive(bystander.pid), existsSync(broker.socket)]).toEqual([true, true, false]);
    expect(alive(oldSupervisor)).toBe(supervisor === 'old');
    expect((await installed.json('log')).filter(({ event }) => event === 'problem')).toEqual([]);
  },
);

const WAYS_IN = [
  ...AGENT_NAMES.map((name) => ({ name, way: 'launcher' })),
  ...(['claude', 'opencode', 'pi'] as const).map((name) => ({ name, way: 'settings' })),
];

test.for(WAYS_IN)("the first release's $way for $name: calls stay capped across an upgrade", async (row, context) => {
  const { name, way } = row;
  const trial = await Trial.open(context, 'direct', name);
  const { box, agents } = trial;
  const installed = new Installation(context, box);
  box.config(CONFIG);
  await installed.berth('setup', name);
  if (way === 'launcher') box.env.PATH = [installed.launchers, box.env.PATH].join(delimiter);
  const outcomes = {};
  // Each step that follows a change has the running agent, and one that starts now, go over the cap.
  const overTheCap = async (scenario: string) => {
    agents.steps([hog(300)], scenario);
    const { stdout, stderr } = await box.run(agents.argv(name, scenario));
    outcomes[scenario] = stdout.includes(FINAL_TEXT) ? agents.results(scenario)[0] : `It failed: ${stderr}`;
    return hog(300);
  };
  const survived = { oldSupervisor: false, leftover: false };
  agents.steps([
    trial.leftovers,
    async () => {
      const old = await installed.supervisorPid();
      installed.upgrade();
      const step = await overTheCap('old');
      survived.oldSupervisor = alive(old);
      return step;
    },
    async () => {
      await installed.replaceSupervisor();
      return overTheCap('new');
    },
    () => {
      survived.leftover = trial.marked().has(2);
      return undefined;
    },
  ]);
  await trial.play(name);

  expect(agents.results().slice(1)).toEqual([CAPPED, CAPPED]);
  expect(outcomes).toEqual({ old: CAPPED, new: CAPPED });
  expect(survived).toEqual({ oldSupervisor: true, leftover: true });
  await trial.ended();
});

/** Every file under a directory, with its mode and bytes. */
function filesUnder(directory: string): Record<string, string> {
  const entries = readdirSync(directory, { recursive: true, encoding: 'utf8' }).flatMap((name) => {
    const stat = lstatSync(join(directory, name));
    return stat.isDirectory() ? [] : [[name, `${stat.mode} ${readFileSync(join(directory, name), 'latin1')}`]];
  });
  return Object.fromEntries(entries);
}

test.for([
  ['straight after the upgrade', false],
  ['after the new release has run setup again', true],
])("undo takes out the first release's setup byte for byte, %s", async ([, again], context) => {
  const box = new Box();
  await Agents.start(context, box, ...AGENT_NAMES);
  const installed = new Installation(context, box);
  const own = '"hooks" : {"Stop":[{"hooks":[{"type":"command","command":"true"}]}]}';
  const settings = `\uFEFF{\r\n\t"env": { "CLAUDE_CODE_SHELL_PREFIX": "/usr/bin/eigen-é" },\r\n\t${own}\r\n}`;
  box.write(join(box.home, '.claude/settings.json'), settings, 0o640);
  const before = filesUnder(box.home);

  await installed.berth('setup');
  expect(readdirSync(installed.launchers)).toEqual(expect.arrayContaining(AGENT_NAMES));
  expect(box.read(join(box.home, '.claude/settings.json'))).toContain('berth');
  installed.upgrade();
  if (again) await installed.berth('setup');
  await installed.berth('setup', '--undo');
  expect(filesUnder(box.home)).toEqual(before);
});
