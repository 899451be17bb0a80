import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { ListedSession } from '../../src/base/protocol/messages/listing.js';
import { alive, until } from '../support/box.js';
import { notesIn } from './notes.js';
import { MATRIX, sandboxCodex } from './subjects.js';
import { hog, Trial } from './trial.js';

const KEY = 'key-from-the-rc-file';

describe.for(MATRIX)('$title, by $mode', { timeout: 240_000 }, (subject) => {
  const { name, mode, sandboxed } = subject;

  test('has the login environment, is capped, keeps its rules, takes live changes and leaves nothing', async (context) => {
    const trial = await Trial.open(context, mode, name);
    const { box, agents } = trial;
    if (sandboxed) sandboxCodex(box);
    box.write('../rc-tools/rc-tool', '#!/bin/sh\necho found by the rc file\n', 0o755);
    box.write('../own-tools/own-tool', '#!/bin/sh\necho found by the launch\n', 0o755);
    box.env.PATH += `:${box.path('../own-tools')}`;
    trial.rc(`export FROM_RC=yes ${subject.key}=${KEY} PATH="${box.path('../rc-tools')}:$PATH"`);
    delete box.env[subject.key];
    box.config(`[limits]\ncall_memory = "150M"\n[agents.claude.env]\nnames = ["ANTHROPIC_API_KEY"]\n`);
    trial.addServer(subject);
    subject.deny(box);
    await trial.install();
    const bystander = box.start(['sleep', '600']);
    const outside = join(box.home, 'outside');

    let running = [];
    let agent = 0;
    let listed: ListedSession;
    agents.steps([
      'echo "rc=$FROM_RC"; rc-tool; own-tool',
      `echo "first=$BERTH_CALL"; bash -c 'bash -c "printenv BERTH_CALL"; :'; exit 3`,
      trial.leftovers,
      hog(300),
      'touch forbidden',
      `echo in >inside; echo out >${outside}; echo carried on`,
      async () => {
        await until(() => trial.marked().has(0));
        running = [...trial.marked().keys()];
        agent = await trial.agentPid(subject);
        [listed] = await trial.sessions();
        box.config('[limits]\ncall_memory = "120M"\n[agents.claude.env]\nnames = ["ANTHROPIC_API_KEY"]\n');
        box.write('../new-tools/rc-tool', '#!/bin/sh\necho found anew\n', 0o755);
        trial.rc(
          `export FROM_RC=changed NEW_TOKEN=added ${subject.key}=${KEY} PATH="${box.path('../new-tools')}:$PATH"`,
        );
        await box.berth(['env', 'refresh']);
        return `echo "rc=$FROM_RC,$NEW_TOKEN port=$BERTH_PORT"; rc-tool; own-tool; ${hog(300)}`;
      },
    ]);
    const told = await trial.play(name);

    const [environment, nested, , capped, , last, live] = agents.results();
    expect(environment).toMatch(/rc=yes\s+found by the rc file\s+found by the launch/);
    expect(JSON.stringify(agents.requests.at(-1).headers)).toContain(KEY);
    expect(nested).toMatch(/first=(\d+)\s+\1\b/);
    expect(capped).toContain("berth: this command was stopped at the call's memory limit of 150 MiB");
    expect(live).toMatch(
      /rc=changed,added port=2\d{3}0\s+found anew\s+found by the launch[\s\S]*memory limit of 120 MiB/,
    );
    expect(existsSync(box.path('forbidden'))).toBe(false);
    expect(last).toContain('carried on');
    expect([existsSync(box.path('inside')), existsSync(outside)]).toEqual([true, !sandboxed]);
    // Codex's sandbox ends all that a call started, and without it Codex ends the call's process group.
    expect(running).toEqual(expect.arrayContaining(sandboxed ? [0] : [0, 2, 3]));
    expect(told).not.toContain('outside the call wrapper');

    // Gemini CLI and Qwen Code take context only through a hook in the user's own settings. That also names Gemini
    // CLI's transcript.
    const lacksHook = (name === 'gemini' || name === 'qwen') && mode === 'run';
    const reportsActivity = !lacksHook && name !== 'copilot' && name !== 'qwen';
    const notes = lacksHook ? [] : [expect.stringContaining(`ports are ${listed.port} to`)];
    expect(notesIn(agents)).toEqual(notes);
    expect(listed.reported?.activity).toBe(reportsActivity ? 'working' : undefined);

    await trial.ended();
    expect([agent > 0, alive(agent), alive(bystander.pid)]).toEqual([true, false, true]);
    const calls = await trial.log('call');
    expect(calls).toHaveLength(6);
    expect(calls.map(({ status }) => status)).toContain(3);
    expect((await trial.log('capped')).map(({ command }) => command)).toEqual([
      expect.stringMatching(/^node -e /),
      expect.stringContaining('node -e '),
    ]);
  });
});
