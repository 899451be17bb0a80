// The with-and-without scenario, unchanged, with Berth on the model of macOS.
import { vi } from 'vitest';
import { macPrefix } from '../mac/mac.js';

vi.stubEnv('BERTH_TEST_PREFIX', macPrefix());
vi.resetModules();

// Each agent takes a minute or so. BERTH_TEST_ALL_AGENTS=1 compares them all.
vi.doMock('./subjects.js', async (load) => {
  const all = await load();
  const isChosen = ({ name }) => process.env.BERTH_TEST_ALL_AGENTS || name === 'claude';
  return { ...all, SUBJECTS: all.SUBJECTS.filter(isChosen) };
});

// The list of allowed differences asks which system this is as it loads.
const { platform } = process;
Object.defineProperty(process, 'platform', { value: 'darwin' });
await import('./differences/allowed.js');
Object.defineProperty(process, 'platform', { value: platform });

await import('./differences/with-and-without.test.js');
