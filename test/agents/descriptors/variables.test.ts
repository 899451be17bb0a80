import { expect, test } from 'vitest';
import { AGENTS } from '../../../src/agents/index.js';
import { withoutSession } from '../../../src/agents/session-variables.js';
import { sessionVariables } from '../../../src/client/variables.js';
import { Box } from '../../support/box.js';

const OWN_SETTINGS = {
  BASH_ENV: '/etc/mine.sh',
  ZDOTDIR: '/etc/my-zsh',
  CLAUDE_CODE_SHELL_PREFIX: '/opt/my-prefix',
  OPENCODE_CONFIG_CONTENT: '{"plugin":["mine"]}',
};

test.for(AGENTS.flatMap((agent) => [{}, OWN_SETTINGS].map((own) => [agent.name, own, agent])))(
  "a broker that %s starts has the user's variables %j, and none that Berth set",
  ([name, own, agent]) => {
    const box = new Box();
    const original = { HOME: box.home, PATH: '/usr/bin:/bin', SHLVL: '1', ...own };
    const env = { ...original, ...sessionVariables(original, 'abcdefg') };
    agent.prepare({ argv: [name, 'exec'], env, cwd: box.cwd, directory: box.root, notices: [] });
    expect(Object.keys(env).length).toBeGreaterThan(Object.keys(original).length);
    expect(withoutSession(env, box.berthHome)).toEqual(original);
  },
);
