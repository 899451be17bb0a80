import { expect, test } from 'vitest';
import { Trial } from './trial.js';

test.for(['run', 'direct'] as const)(
  'claude --worktree has the port of its new work tree (%s)',
  async (mode, context) => {
    const trial = await Trial.open(context, mode, 'claude');
    const { box, agents } = trial;
    box.config('[ports]\nnames = ["PORT"]');
    await box.run([
      'sh',
      '-ec',
      'git init -q; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m a',
    ]);
    await trial.install();
    let session: { workspace: string; port: number };
    agents.steps([
      'echo "ports=$BERTH_PORT,$PORT."',
      async () => {
        [session] = await trial.sessions();
        return 'true';
      },
    ]);
    await box.run([...trial.prefix, ...agents.argv('claude'), '--worktree', 'fix']);
    expect(session.workspace).toBe(box.path('.claude/worktrees/fix'));
    expect(agents.results()[0]).toContain(`ports=${session.port},${session.port}.`);
    const { workspaces } = JSON.parse(box.read(`${(await box.json(['daemon', 'status'])).state}/ports.json`));
    expect(workspaces.at(-1)).toEqual({ path: session.workspace, port: session.port });
  },
);
