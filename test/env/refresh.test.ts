import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { BERTH_SHELL } from '../../src/client/variables.js';
import { changeStatements } from '../../src/env/statements.js';
import { storeRefreshed } from '../../src/sessions/environment-file.js';
import { Rig, SHIPPED } from '../native/rig.js';
import { type Box, until } from '../support/box.js';
import { Terminal } from '../support/terminal.js';
import { BASH } from './shells.js';
import { PLANTED, User } from './user.js';

// Only this process is without a file system in memory, as macOS is. The supervisors that it starts have one.
vi.mock('../../src/system/host.js', async (original) => ({ ...(await original()), memoryDirectory: undefined }));

/** An agent that runs each line of its input as a call. */
const AGENT = ['sh', '-c', 'while read -r line; do "$BERTH_SHELL" -c "$line" </dev/null; echo "<end>"; done'];

async function startSession(box: Box, options: string[], env = {}) {
  const child = box.start(['berth', 'run', ...options, ...AGENT], { env });
  let calls = 0;
  const call = async (line: string): Promise<string> => {
    child.stdin.write(`${line}\n`);
    const at = calls++;
    await until(() => child.output.stdout.split('<end>').length > at + 1);
    return child.output.stdout.split('<end>')[at].trim();
  };
  await call('true');
  return call;
}

test('a refresh reaches the next call under the rules of its launch, also after a restart', async (context) => {
  const user = new User(context);
  const { box } = user;
  user.rc('export ROTATED=1 SAME=1 CHOSEN=1 GONE=1 HELD=1');
  const [call, bare] = await Promise.all([
    startSession(box, ['--without', 'HELD'], { SAME: '1', CHOSEN: 'mine' }),
    startSession(box, ['--no-env']),
  ]);
  const show = 'echo $ROTATED $SAME $CHOSEN ${GONE-gone} ${HELD-held} "${NEW-none}" $PLANTED_TOKEN';
  user.rc(`export ROTATED=2 SAME=2 CHOSEN=2 HELD=2 NEW="it's \\$(touch X) *" PATH=/new:$PATH`);
  const { stdout } = await box.berth(['env', 'refresh']);
  expect(stdout).toContain('has the current NEW, PATH, ROTATED, SAME.\n  no longer has GONE.');
  expect(stdout).toContain("keeps its launch's CHOSEN. For the shell's, run `berth env refresh CHOSEN`.");
  expect(await call(show)).toBe(`2 2 mine gone held it's $(touch X) * ${PLANTED}`);
  expect((await call('echo $PATH')).split(':').filter((entry) => entry === '/new')).toHaveLength(1);
  expect(await call('unset NEW; ROTATED=1 "$BERTH_SHELL" -c \'echo $ROTATED ${NEW-none}\'')).toBe('1 none');
  expect(await bare(show)).toBe('gone held none');

  // The value that the refresh added is an import, so a stricter nested agent loses it.
  box.config('[agents.gemini.env]\nimport = "listed"');
  expect(await call("berth run --agent gemini sh -c 'echo ${NEW-none} ${ROTATED-none}' 2>/dev/null")).toBe('none none');

  user.rc('exit 1');
  expect((await box.berth(['env', 'refresh'])).status).toBe(1);
  expect(await call('echo $ROTATED')).toBe('2');

  await box.berth(['daemon', 'stop']);
  user.rc('export ROTATED=3 SAME=3 CHOSEN=3 HELD=3');
  await box.berth(['env', 'refresh', 'CHOSEN', 'HELD']);
  expect(await call(show)).toBe(`3 3 3 gone held none ${PLANTED}`);
});

test("a terminal's session gets new names, and a changed value once it is asked for", async (context) => {
  const user = new User(context, BASH);
  user.rc('export TOKEN=1');
  user.write('.bash_profile', '. ~/.bashrc');
  user.box.env.LOGNAME = user.box.env.USER;
  const step = (file: string) =>
    `echo >${file}.ready; until [ -e ${file}.go ]; do sleep 0.05; done; "$BERTH_SHELL" -c 'echo ${file}=$TOKEN,$NEW.'`;
  user.box.write('agent', `${step('first')}\n${step('second')}\n`);
  const terminal = new Terminal(context, user.box, [
    'bash',
    '-lic',
    `sleep 0.05; ${user.box.path('../bin/berth')} run sh agent; :`,
  ]);
  await until(() => existsSync(user.box.path('first.ready')));
  user.rc('export TOKEN=2 NEW=new');
  expect((await user.box.json(['env', 'refresh'])).sessions).toMatchObject([
    { changed: ['NEW'], differing: ['TOKEN'] },
  ]);
  user.box.write('first.go', '');
  await terminal.see('first=1,new.');
  await user.box.berth(['env', 'refresh', 'TOKEN']);
  user.box.write('second.go', '');
  await terminal.see('second=2,new.');
});

test('without a file system in memory, each refresh replaces the holder of the last', async () => {
  const rig = new Rig(SHIPPED);
  const [{ box }, shell] = [rig, rig.shim(BERTH_SHELL)];
  const state = box.path('s'.repeat(120));
  const directory = join(state, 'sessions', 'abcdefg');
  mkdirSync(directory, { recursive: true });
  const agent = box.start(['sleep', '300']);
  const env = { BERTH_STATE: state, BERTH_SESSION: 'abcdefg' };
  for (const VALUE of ['first', 'second']) {
    await storeRefreshed(directory, changeStatements({ set: { VALUE }, unset: [] }, {}), agent.pid);
    const { stdout } = await box.run([shell, '-c', 'echo $VALUE'], { env });
    expect(stdout).toBe(`${VALUE}\n`);
  }
  expect(readdirSync(directory)).toEqual(['refreshed', expect.stringMatching(/^refreshed-\d+$/)]);
});
