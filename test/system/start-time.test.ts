import { afterEach, expect, test, vi } from 'vitest';
import { identify } from '../../src/system/processes.js';

const uptime = vi.hoisted(() => ({ text: undefined }));
vi.mock('../../src/system/files.js', async (original) => {
  const files = await original();
  return { ...files, readText: (path: string) => (path === '/proc/uptime' && uptime.text) || files.readText(path) };
});
afterEach(() => void vi.useRealTimers());

async function ownAgeError(): Promise<() => number> {
  vi.resetModules();
  const { startedAt } = await import('../../src/system/linux/start-time.js');
  return () => Math.abs(Date.now() - startedAt(identify(process.pid).start) - process.uptime() * 1000);
}

test.runIf(process.platform === 'linux').for([600_000, -600_000])(
  'an age holds when the clock steps by %i ms',
  async (step) => {
    const error = await ownAgeError();
    expect(error()).toBeLessThan(5000);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + step });
    expect(error()).toBeLessThan(5000);
  },
);

test.runIf(process.platform === 'linux')(
  "an age holds where /proc/uptime is a container's, as under lxcfs",
  async () => {
    uptime.text = '1.00 1.00\n';
    expect((await ownAgeError())()).toBeLessThan(5000);
  },
);
