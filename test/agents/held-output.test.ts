import { describe, expect, test } from 'vitest';
import { Trial } from './trial.js';

describe.each(['opencode', 'gemini'] as const)('under %s', (name) => {
  test('a call returns when its shell has exited, and the model can read what the holder prints later', async (context) => {
    const trial = await Trial.open(context, 'setup', name);
    await trial.install();
    const later = `setsid sh -c 'until [ -e go ]; do sleep 0.05; done; echo late' & echo second; exit 3`;
    const read = 'touch go; until grep -qs late "$BERTH_STATE"/sessions/*/output/*; do sleep 0.05; done; echo found';
    trial.agents.steps([
      `setsid ${trial.sleep(1)} & echo started`,
      `pgrep -cfx '${trial.sleep(1)}'`,
      later,
      read,
      'echo prompt > >(sleep 0.3; cat)',
    ]);
    await trial.play(name);
    const [first, count, second, found, prompt] = trial.agents.results();
    expect(first).toMatch(/started\n+berth: the command has ended, but a background process \(sleep, pid \d+\) kept/);
    expect(count).toMatch(/\b1\b/);
    expect(second).toMatch(/further output goes to \S+\/output\/\d+\./);
    expect(found).toContain('found');
    expect(prompt).toContain('prompt');
    expect(prompt).not.toContain('berth:');
    await trial.ended();
  });
});
