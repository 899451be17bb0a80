// Settings reach machines that have no Berth, through synced dotfiles or a dev container's mount.
import { readdirSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { copyPackage } from '../setup/machine.js';
import { AGENT_NAMES, Agents, FINAL_TEXT } from '../support/agents.js';
import { Box } from '../support/box.js';
import { Terminal } from '../support/terminal.js';
import { addHook } from './differences/settings.js';
import { subjectNamed } from './subjects.js';

/** Sets the agent up from a copy of the package, and then removes all of Berth but what is among the agent's own files. */
async function setUpAndRemove(box: Box, name: string): Promise<void> {
  const program = copyPackage(box.path('../package'));
  expect(await box.run(['node', program, 'setup', name])).toMatchObject({ status: 0 });
  const installed = join(box.home, '.local/share/berth');
  box.env.PATH = [join(installed, 'bin'), box.env.PATH].join(delimiter);
  for (const path of [installed, box.berthHome, box.path('../package'), box.path('../bin/berth')])
    rmSync(path, { recursive: true, force: true });
}

/** Ids, times and counts differ between any two runs. `codex exec` also lists every hook that it runs, whatever that does. */
const comparable = (text: string) =>
  text
    .replace(/^hook: SessionStart( Completed)?\n/gm, '')
    .replace(/[\da-f]{8}-[\da-f-]{27}|Chunk ID: \w+/g, 'ID')
    .replace(/\d+/g, 'N');

test.for(AGENT_NAMES)(
  "after setup, with Berth's files gone, %s runs a call and prints no more",
  async (name, context) => {
    const box = new Box();
    const agents = await Agents.start(context, box, name);
    // Codex would otherwise skip the hook, for not being trusted.
    const argv = agents
      .argv(name)
      .flatMap((word) => (name === 'codex' && word === 'exec' ? [word, '--dangerously-bypass-hook-trust'] : word));
    const play = async () => {
      agents.steps(['echo "ran$BERTH_CALL in ${BASH_VERSION:+bash}"', 'echo failed >&2; exit 3']);
      const { status, stdout, stderr } = await box.run(argv);
      return {
        status,
        stdout: comparable(stdout),
        stderr: comparable(stderr),
        results: agents.results().map(comparable),
      };
    };
    // Codex and Gemini CLI print two lines for any start hook, even one that does nothing.
    if (name === 'codex' || name === 'gemini') addHook(box, subjectNamed(name), 'SessionStart', { command: 'true' });
    // An agent's first start prints more than later ones.
    await play();
    const before = await play();
    expect(before).toMatchObject({ status: 0, stdout: expect.stringContaining(FINAL_TEXT) });
    expect(before.results[0]).toContain('ran in bash');

    await setUpAndRemove(box, name);
    agents.requests.length = 0;
    expect(await play()).toEqual(before);
    expect(JSON.stringify(agents.requests)).not.toMatch(/berth\b/i);
    expect(readdirSync(box.root)).not.toContain('berth');
  },
);

test("with Berth's files gone, Claude Code's terminal UI shows no error of a hook", async (context) => {
  const box = new Box();
  const agents = await Agents.start(context, box, 'claude');
  agents.skipOnboarding();
  await setUpAndRemove(box, 'claude');
  agents.steps(['echo ran', 'cd /; exit 3']);
  const terminal = new Terminal(context, box, ['claude', '--permission-mode=default', '--allowedTools=Bash', 'RUN:go']);
  expect(await terminal.see(FINAL_TEXT)).not.toMatch(/hook|berth/i);
  expect(agents.results()[0]).toBe('ran');
});
