import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BaseSequencer } from 'vitest/node';

/** Each slow suite with its files. The folder of the agents' descriptors needs no real agent, and so is quick. */
const SLOW = {
  agents: ['test/agents/*.test.ts', 'test/agents/differences/*.test.ts'],
  guest: ['test/guest/*.test.ts'],
  wine: ['test/wine/*.test.ts'],
  crash: ['test/crash/*.test.ts'],
};
const common = { setupFiles: ['test/support/guard.ts'], hookTimeout: 120_000 };

/** These take far longer than their size suggests. One that started last would leave the other workers idle. */
const LONGEST_FIRST = [
  'guest/harm',
  'guest/at-risk',
  'guest/cgroups-',
  'guest/claude',
  'guest/containers',
  'agents/conformance',
  'agents/differences/',
  'guest/',
  'crash/',
];

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => {
      const index = LONGEST_FIRST.findIndex((start) => moduleId.includes(`/test/${start}`));
      return index < 0 ? LONGEST_FIRST.length : index;
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default {
  // The checkout is read-only inside the test namespace.
  cacheDir: join(tmpdir(), 'berth-vitest'),
  test: {
    maxWorkers: 2,
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          ...common,
          name: 'fast',
          include: ['test/**/*.test.ts'],
          exclude: Object.values(SLOW).flat(),
          // The simulations only compute, and on a busy machine the longest takes over a minute.
          testTimeout: 300_000,
        },
      },
      ...Object.entries(SLOW).map(([name, include]) => ({
        test: { ...common, name, include, testTimeout: 1_500_000 },
      })),
    ],
  },
};
