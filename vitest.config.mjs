import { tmpdir } from 'node:os';
import { join } from 'node:path';

const slow = ['agents', 'guest', 'wine'];
const common = { setupFiles: ['test/support/guard.ts'], hookTimeout: 120_000 };

export default {
  // The checkout is read-only inside the test namespace.
  cacheDir: join(tmpdir(), 'berth-vitest'),
  test: {
    maxWorkers: 2,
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
