import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LAB } from '../support/box.js';
import { runInGuest } from '../support/guest.js';
import { LOADS, sections } from '../support/limits.js';

test('with real dockerd and rootless podman, only the attached containers go with their agent', async (context) => {
  const { stdout, stderr } = await runInGuest(context, '/job/loads/containers.sh 2>&1 | cat', {
    as: 'root',
    suite: 'containers',
    memoryMiB: 2048,
    copy: { loads: LOADS, modules: join(LAB, 'guest-containers/modules') },
  });
  context.onTestFailed(() => console.error(stdout, stderr));
  const { second, saver, running, listing } = sections(stdout);
  expect(stdout).not.toContain('never true');

  // The second session's attached `compose up` neither recreated the container nor stopped it as it ended.
  expect(second).toMatch(/^([\da-f]{64} \S+\n)\1$/);
  // It got its own stop signal once and no TERM, and the real docker was mounted in it.
  expect(saver).toMatch(/^ready\nUSR1\nsaved\n(\/usr)?\/bin\/docker\n$/);
  expect(running).toBe('detached shop-web-1 users\npod-detached pod-users\n');

  const { sessions, kept, containers } = JSON.parse(listing);
  const { session } = containers[0];
  expect(sessions).toEqual([]);
  expect(kept.filter(({ state }) => state !== 'spared')).toEqual([]);
  expect(containers).toMatchObject([
    { name: 'detached', engine: 'docker', ports: [8080], session },
    { name: 'pod-detached', engine: 'podman', ports: [], session },
    { name: 'shop-web-1', engine: 'docker', ports: [], session },
  ]);
});
