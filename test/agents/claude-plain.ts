import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { Agents } from '../support/agents.js';
import { Box } from '../support/box.js';

export const hook = (command: string) => [{ hooks: [{ type: 'command', command }] }];

/** A machine with real Claude Code and these settings, on which `berth setup claude` has not yet run. */
export async function claudeMachine(context: Parameters<typeof Agents.start>[0], settings: object = {}) {
  const box = new Box();
  const agents = await Agents.start(context, box, 'claude');
  const root = join(box.home, '.claude/session-env');
  box.write(join(box.home, '.claude/settings.json'), JSON.stringify(settings, null, 2));
  return {
    box,
    agents,
    setup: async () => expect((await box.berth(['setup', 'claude'])).status).toBe(0),
    directories: () =>
      readdirSync(root)
        .filter((name) => !name.includes('.'))
        .map((name) => join(root, name)),
    /** Plays the steps in a new process, or as one turn of a conversation, and gives their results. */
    async play(steps: Parameters<Agents['steps']>[0], how: string[] | { say(text: string): Promise<void> } = []) {
      agents.steps(steps);
      await (Array.isArray(how) ? box.run([...agents.argv('claude'), ...how]) : how.say('RUN:go'));
      return agents.results();
    },
  };
}
