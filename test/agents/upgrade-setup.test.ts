import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { type AgentName, Agents, FINAL_TEXT } from '../support/agents.js';
import { BERTH, Box } from '../support/box.js';
import { Installation, RELEASES } from './upgrade-machine.js';

const PREFIX = 'CLAUDE_CODE_SHELL_PREFIX';
const RENEWED = /^berth: the setup of .* has been brought up to date for version/m;
const ASKED = /^berth: the setup of claude is from an earlier release\. Run `berth setup`\.$/m;
const IN_A_CALL = expect.stringMatching(/call=\d+\./);

/** Those that the earlier releases can set up. */
const FIRST_AGENTS: AgentName[] = ['claude', 'codex', 'opencode', 'pi', 'gemini'];

/** Has the agent make one call. Gives the call's output, and what the agent wrote to standard error. */
async function oneCall(box: Box, agents: Agents, name: AgentName) {
  agents.steps(['echo "call=$BERTH_CALL."']);
  const { stdout, stderr } = await box.run(agents.argv(name));
  expect(stdout, `${name}: ${stderr}`).toContain(FINAL_TEXT);
  return { output: agents.results()[0], stderr };
}

const setupFindings = async (installed: Installation) =>
  (await installed.doctor()).filter(({ check, level }) => level === 'problem' || (check === 'setup' && level !== 'ok'));

test.for(RELEASES)('the first launch brings the setup of %s up to date, and says so once', async (release, context) => {
  const box = new Box();
  const agents = await Agents.start(context, box, ...FIRST_AGENTS);
  const installed = new Installation(context, box, release);
  await installed.berth('setup');
  await installed.berth('ps');
  box.env.PATH = [installed.launchers, box.env.PATH].join(delimiter);
  installed.upgrade();

  for (const [index, name] of FIRST_AGENTS.entries()) {
    const { output, stderr } = await oneCall(box, agents, name);
    expect({ name, output, told: RENEWED.test(stderr) }).toEqual({ name, output: IN_A_CALL, told: index === 0 });
  }
  expect(box.read(join(box.home, '.claude/settings.json'))).not.toContain(PREFIX);
  expect((await installed.json('setup', '--dry-run')).flatMap(({ changes }) => changes)).toEqual([]);
  expect(await setupFindings(installed)).toEqual([]);
});

const WITHOUT_LAUNCHER = RELEASES.flatMap((release) =>
  (['claude', 'opencode', 'pi'] as const).map((name) => ({ release, name })),
);

test.for(WITHOUT_LAUNCHER)('$name, with only the settings of $release, renews them', async (row, context) => {
  const box = new Box();
  const agents = await Agents.start(context, box, row.name);
  const installed = new Installation(context, box, row.release);
  await installed.berth('setup', row.name);
  installed.upgrade();
  expect((await oneCall(box, agents, row.name)).output).toContain('call=');
  expect((await installed.json('setup', row.name, '--dry-run')).flatMap(({ changes }) => changes)).toEqual([]);
  expect((await oneCall(box, agents, row.name)).output).toEqual(IN_A_CALL);
});

test.for(RELEASES)(
  "if the settings of %s can't be changed, Berth asks once, and calls run",
  async (release, context) => {
    const box = new Box();
    const agents = await Agents.start(context, box, 'claude');
    const installed = new Installation(context, box, release);
    await installed.berth('setup', 'claude');
    const settings = join(box.home, '.claude/settings.json');
    chmodSync(settings, 0o444);
    installed.upgrade();

    // A hook can tell the user nothing, so it must not use up the one time.
    expect((await oneCall(box, agents, 'claude')).output).toContain('call=');
    box.env.PATH = [installed.launchers, box.env.PATH].join(delimiter);
    for (const isFirst of [true, false]) {
      const { output, stderr } = await oneCall(box, agents, 'claude');
      expect([output, ASKED.test(stderr)]).toEqual([expect.stringContaining('call='), isFirst]);
    }
    expect(await setupFindings(installed)).toMatchObject([{ level: 'note', agent: 'claude' }]);
    chmodSync(settings, 0o644);
    await installed.berth('setup');
    expect(await setupFindings(installed)).toEqual([]);
  },
);

test('a second copy of Berth asks for `berth setup`, and does not take the setup over', async (context) => {
  const box = new Box();
  await Agents.start(context, box, 'claude');
  const installed = new Installation(context, box, '0e3db67');
  await installed.berth('setup', 'claude');
  const scripts = () => Object.entries(filesUnder(box.home)).filter(([name]) => !name.includes('receipts'));
  const before = scripts();
  for (const isFirst of [true, false]) expect(ASKED.test((await box.run([BERTH, 'ps'])).stderr)).toBe(isFirst);
  expect(scripts()).toEqual(before);
});

test('renewal reaches every config folder in the receipts, and puts back nothing that was taken out', async (context) => {
  const box = new Box();
  await Agents.start(context, box, 'claude', 'pi');
  const installed = new Installation(context, box, '0e3db67');
  for (const folder of ['work', 'private', 'emptied']) {
    const env = { CLAUDE_CONFIG_DIR: box.path(folder), PI_CODING_AGENT_DIR: box.path(folder) };
    expect(await box.run(['berth', 'setup', 'claude', 'pi'], { env })).toMatchObject({ status: 0 });
  }
  box.write('emptied/settings.json', '{}');
  rmSync(box.path('emptied/extensions/berth.js'));
  installed.upgrade();

  const outcomes = await Promise.all([1, 2, 3].map(() => box.run(['berth', 'ps'])));
  expect(outcomes.filter(({ stderr }) => RENEWED.test(stderr))).toHaveLength(1);
  for (const folder of ['work', 'private']) {
    const env = { CLAUDE_CONFIG_DIR: box.path(folder), PI_CODING_AGENT_DIR: box.path(folder) };
    const { stdout } = await box.run(['berth', 'setup', 'claude', 'pi', '--dry-run'], { env });
    expect(stdout).toBe('claude: already set up\npi: already set up\n');
  }
  expect(box.read('emptied/settings.json')).toBe('{}');
  const unwanted = ['emptied/extensions/berth.js', join(box.home, '.claude/settings.json')];
  expect(unwanted.filter((file) => existsSync(box.path(file)))).toEqual([]);
});

/** Every file under a directory, with its mode and bytes. */
function filesUnder(directory: string): Record<string, string> {
  const entries = readdirSync(directory, { recursive: true, encoding: 'utf8' }).flatMap((name) => {
    const stat = lstatSync(join(directory, name));
    return stat.isDirectory() ? [] : [[name, `${stat.mode} ${readFileSync(join(directory, name), 'latin1')}`]];
  });
  return Object.fromEntries(entries);
}

const UNDOINGS = RELEASES.flatMap((release) => ['--version', 'ps', 'setup'].map((command) => ({ release, command })));

test.for(UNDOINGS)(
  'after `berth $command`, undo takes out the setup of $release byte for byte',
  async (row, context) => {
    const box = new Box();
    await Agents.start(context, box, ...FIRST_AGENTS);
    const installed = new Installation(context, box, row.release);
    const own = '"hooks" : {"Stop":[{"hooks":[{"type":"command","command":"true"}]}]}';
    const settings = join(box.home, '.claude/settings.json');
    box.write(settings, `\uFEFF{\r\n\t"env": { "${PREFIX}": "/usr/bin/eigen-é" },\r\n\t${own}\r\n}`, 0o640);
    const before = filesUnder(box.home);

    await installed.berth('setup');
    expect(readdirSync(installed.launchers)).toEqual(expect.arrayContaining(FIRST_AGENTS));
    installed.upgrade();
    await installed.berth(row.command);
    // The user's own prefix is back in its place as soon as the setup has been renewed.
    expect(box.read(settings).includes(`"${PREFIX}": "/usr/bin/eigen-é"`)).toBe(row.command !== '--version');
    await installed.berth('setup', '--undo');
    expect(filesUnder(box.home)).toEqual(before);
  },
);
