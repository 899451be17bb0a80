import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BaseSequencer } from 'vitest/node';

const slow = ['agents', 'guest', 'wine'];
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
          exclude: slow.map((name) => `test/${name}/**`),
          testTimeout: 90_000,
        },
      },
      ...slow.map((name) => ({
        test: { ...common, name, include: [`test/${name}/**/*.test.ts`], testTimeout: 1_500_000 },
      })),
    ],
  },
};
