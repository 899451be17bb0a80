import { describe, expect, test } from 'vitest';
import { alive, until } from '../support/box.js';
import { MATRIX, sandboxCodex } from './subjects.js';
import { Trial } from './trial.js';

describe.for(MATRIX)('$title, by $mode', { timeout: 240_000 }, (subject) => {
  const { name, mode, sandboxed } = subject;

  test.for(['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP'])('leaves nothing after %s in a call', async (signal, context) => {
    const trial = await Trial.open(context, mode, name);
    if (sandboxed) sandboxCodex(trial.box);
    trial.box.config('[cleanup]\ngrace = "200ms"\n');
    trial.addServer(subject);
    await trial.install();
    const bystander = trial.box.start(['sleep', '600']);
    trial.agents.steps([`${trial.leftovers}; ${trial.sleep(4)}`]);

    const started = trial.start(name);
    await until(() => trial.marked().size === 5, 120_000);
    const agent = await trial.agentPid(subject);
    process.kill(agent, signal);
    await started.done;

    await trial.ended();
    expect([alive(agent), alive(bystander.pid)]).toEqual([false, true]);
  });
});
