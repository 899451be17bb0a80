import { expect, test } from 'vitest';
import { alive, Box, until, which } from '../support/box.js';
import {
  allGone,
  killAll,
  living,
  MARKS,
  scenarioBox,
  sessionGone,
  sleeper,
  startSession,
} from '../support/scenario.js';
import { Terminal } from '../support/terminal.js';
import { failedStart, logged, plantInSupervisor, slowStart, startHookedAgent } from './planted.js';

const CAP = '[limits]\ncall_memory = "100M"\n';
const HOG = `node -e 'globalThis.held = Buffer.alloc(200e6, 1); setTimeout(() => {}, 60000)'`;

/** Each breaks the supervisor. The file `gate` mends one that cannot start. */
const FAULTS = {
  frozen: async (box) => {
    await box.berth(['ps']);
    process.kill((await box.json(['daemon', 'status'])).pid, 'SIGSTOP');
  },
  'slow to start': (box) => plantInSupervisor(box, slowStart(box)),
  failing: (box) => plantInSupervisor(box, failedStart(box)),
};

async function suspendLauncher(box, session) {
  // Without its twin, a stop reaches only the launcher.
  process.kill(
    Number((await box.run(['pgrep', '-P', String(session.run.pid), '-o', 'berth-helper'])).stdout),
    'SIGKILL',
  );
  process.kill(session.run.pid, 'SIGSTOP');
}

/** Lets the supervisor start, and checks that the agent then has a session, caps per call and clean-up. */
async function expectRecovery(box, agent, leftovers) {
  box.write('gate', '');
  const [joined] = await until(async () => {
    const entries = await logged(box, 'joined-late');
    return entries.length > 0 && entries;
  });
  expect((await box.json(['ps'])).sessions).toMatchObject([{ id: joined.session, pid: agent.pid, state: 'running' }]);
  box.write('call.sh', `${sleeper('late')} &`);
  box.write('hog.sh', HOG);
  agent.send('"$BERTH_SHELL" call.sh; "$BERTH_SHELL" hog.sh; echo $? >status');
  expect(await box.pid('status')).toBeGreaterThan(128);
  await until(async () => (await logged(box, 'capped')).length > 0);
  expect(await logged(box, 'capped')).toMatchObject([{ scope: 'call', session: joined.session }]);
  expect(await living(box, leftovers)).toEqual(leftovers);
  await agent.end();
  await allGone(box, leftovers);
}

test.for([...Object.keys(FAULTS).map((fault) => [fault, MARKS[0]]), ['failing', MARKS[1]]])(
  'a launch joins a supervisor that was %s (%s marks)',
  async ([fault, marks]) => {
    const box = scenarioBox(marks, CAP);
    await FAULTS[fault](box);
    box.write('early.sh', `${sleeper('orphan')} &`);
    const session = await startSession(box, `${sleeper('child')} & "$BERTH_SHELL" early.sh`);
    await expectRecovery(box, session, ['child', 'orphan', 'late']);
    expect(session.run.output.stderr).toMatch(/^berth: running without .* because the supervisor .* begin once /);
  },
);

test.for(Object.keys(FAULTS))("a plugin's agent joins a supervisor that was %s", async (fault) => {
  const box = scenarioBox('native', CAP);
  await FAULTS[fault](box);
  const agent = await startHookedAgent(box);
  expect(JSON.parse(box.read('reply')).notices).toEqual([expect.stringContaining('not supervised yet')]);
  await expectRecovery(box, agent, ['late']);
});

test("a hook that overtakes its launcher's late join opens no second session", async () => {
  const box = new Box();
  FAULTS.failing(box);
  const session = await startSession(box);
  await suspendLauncher(box, session);
  box.write('gate', '');
  session.send('berth hook pi $$ >reply; echo $$ >hooked');
  await box.pid('hooked');
  expect((await box.json(['ps'])).sessions).toEqual([]);
  process.kill(session.run.pid, 'SIGCONT');
  await until(async () => (await logged(box, 'joined-late')).length > 0);
  expect((await box.json(['ps'])).sessions).toMatchObject([{ id: session.id, pid: session.pid }]);
  await session.end();
});

test('a late join takes nothing that the shell started before it became the launcher', async () => {
  const box = new Box();
  FAULTS.failing(box);
  box.write('agent.sh', `${sleeper('left')} & read -r line`);
  const run = box.start(['sh', '-c', `${sleeper('bystander')} & exec berth run --no-env sh agent.sh`]);
  await box.pid('left');
  box.write('gate', '');
  await until(async () => (await logged(box, 'joined-late')).length > 0);
  run.stdin.end();
  await run.done;
  await allGone(box, ['left']);
  expect(alive(await box.pid('bystander'))).toBe(true);
  await killAll(box, ['bystander']);
});

test.for(['ends', 'loses its launcher'])(
  'the next supervisor stops what an agent left that %s before any supervisor answers',
  async (ending) => {
    const box = new Box();
    box.config('[cleanup]\nspare = ["wanted"]\n');
    FAULTS.failing(box);
    await box.run(['ln', '-s', which('sleep'), 'wanted']);
    const spared = `sh -c 'echo $$ >spared; exec ./wanted 300' >/dev/null 2>&1`;
    const session = await startSession(box, `${sleeper('left')} & ${spared} &`);
    await living(box, ['left', 'spared']);
    if (ending === 'loses its launcher') session.run.kill('SIGKILL');
    await session.end();
    await until(() => !alive(session.pid));
    expect(await living(box, ['left', 'spared'])).toEqual(['left', 'spared']);
    box.write('gate', '');
    await sessionGone(box, session.id);
    expect(await living(box, ['left', 'spared'])).toEqual(['spared']);
    expect(await logged(box, 'stopped')).toMatchObject([{ session: session.id, reason: 'its agent ended' }]);
    await killAll(box, ['spared']);
  },
);

test("a server that was seen before its session joined does not pass for somebody else's", async () => {
  const box = new Box();
  box.config('[cleanup]\nlinger = "0s"\nfinish = "0s"\n');
  FAULTS.failing(box);
  box.write(
    'server.js',
    "require('net').createServer().listen(0, () => fs.writeFileSync('server', String(process.pid)))",
  );
  const late = await startSession(box, 'node -e "$(cat server.js)" >/dev/null 2>&1 &');
  await box.pid('server');
  await suspendLauncher(box, late);
  box.write('gate', '');
  const other = await startSession(box, '', { name: 'other' });
  // Each listing makes a pass, and the addresses are read after the first.
  for (let listings = 0; listings < 2; listings++) await box.berth(['ps']);
  process.kill(late.run.pid, 'SIGCONT');
  await until(async () => (await box.json(['ps'])).sessions.length === 2);
  await late.end();
  await sessionGone(box, late.id);
  expect(await living(box, ['server'])).toEqual([]);
  await other.end();
});

test('a nested launch that joins late is nested, and ends with the outer session', async () => {
  const box = new Box();
  plantInSupervisor(box, failedStart(box));
  box.write('gate', '');
  const outer = await startSession(box);
  await box.run(['rm', 'gate']);
  await box.berth(['daemon', 'stop']);
  outer.send(`berth run --no-env ${sleeper('inner')} &`);
  await box.pid('inner');
  box.write('gate', '');
  await until(async () => (await logged(box, 'joined-late')).length > 0);
  expect(await logged(box, 'joined-late')).toHaveLength(1);
  const { state } = await box.json(['daemon', 'status']);
  const [{ session }] = await logged(box, 'joined-late');
  expect(JSON.parse(box.read(`${state}/sessions/${session}/session.json`)).parent.session).toBe(outer.id);
  await outer.end();
  await allGone(box, ['inner']);
});

test('a launch that waits for the supervisor says so', async (context) => {
  const box = new Box();
  FAULTS['slow to start'](box);
  const window = new Terminal(context, box, ['berth', 'run', 'sh', '-c', 'echo started; read line']);
  try {
    await window.see('berth: waiting for the supervisor...');
    await window.see('started');
  } finally {
    box.write('gate', '');
  }
  await until(async () => (await logged(box, 'joined-late')).length > 0);
});
