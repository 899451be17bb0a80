import { expect, test } from 'vitest';
import { Agents } from '../support/agents.js';
import { alive, Box } from '../support/box.js';

test.for(['claude', 'codex', 'opencode', 'pi', 'gemini'] as const)(
  'doctor sees a plain %s while it runs, and suspects what it leaves',
  async (name, context) => {
    const box = new Box();
    const agents = await Agents.start(context, box, name);
    const pidsOf = async (check: string): Promise<number[]> =>
      (await box.json(['doctor', '--fix'])).findings.find((finding) => finding.check === check)?.pids ?? [];
    const during = { unsupervised: [], suspects: [] };
    agents.steps([
      `setsid -f sh -c 'echo $$ >left; exec sleep 900' >/dev/null 2>&1 </dev/null; until [ -s left ]; do sleep 0.05; done`,
      async () => {
        during.unsupervised = await pidsOf('unsupervised');
        during.suspects = await pidsOf('suspects');
      },
    ]);
    const agent = box.start(agents.argv(name), { input: '' });
    await agent.done;
    const left = await box.pid('left');
    expect(during.unsupervised).toContain(agent.pid);
    expect(during.suspects).not.toContain(left);
    // Where the markers name no pid, another test's older copy of the agent has to end first.
    await expect.poll(() => pidsOf('suspects'), { timeout: 600_000, interval: 2000 }).toContain(left);
    expect(alive(left)).toBe(true);
    process.kill(left);
  },
);
