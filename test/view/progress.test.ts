import { afterEach, expect, test, vi } from 'vitest';
import { withProgress } from '../../src/base/text/progress.js';
import { Box } from '../support/box.js';
import { Terminal } from '../support/terminal.js';

const terminal = vi.hoisted(() => ({ open: true, written: '' }));
vi.mock('node:tty', () => ({ isatty: () => terminal.open }));
vi.mock('node:fs', async (original) => ({
  ...(await original()),
  writeSync: (_, text) => {
    terminal.written += text;
  },
}));
afterEach(() => void vi.useRealTimers());

test.for([
  { ms: 499, open: true, shown: false },
  { ms: 501, open: true, shown: true },
  { ms: 5000, open: false, shown: false },
])('a wait of $ms ms, on a terminal: $open, shows a line: $shown', async ({ ms, open, shown }) => {
  Object.assign(terminal, { open, written: '' });
  vi.useFakeTimers();
  const waiting = withProgress('waiting', new Promise((resolve) => setTimeout(resolve, ms, 'result')));
  await vi.advanceTimersByTimeAsync(ms + 2000);
  expect(await waiting).toBe('result');
  if (shown) expect(terminal.written).toMatch(/berth: waiting\.\.\.[^b]*\r.\[K$/);
  else expect(terminal.written).toBe('');
});

test('a launch that waits for a slow rc file says so, and leaves no trace', async (context) => {
  const box = new Box();
  box.config('[env]\ntimeout = "10s"');
  box.write('../home/.bash_profile', `until [ -e ${box.path('go')} ]; do sleep 0.05; done`);
  const window = new Terminal(context, box, ['berth', 'run', 'sh', '-c', 'echo started; read line']);
  await window.see("berth: reading your shell's environment...");
  box.write('go', '');
  expect((await window.see('started')).trim()).toBe('started');
});
