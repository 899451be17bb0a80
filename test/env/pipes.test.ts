import { spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { closeSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makePipes, readPipe } from '../../src/env/probe/pipes.js';
import { Box, until } from '../support/box.js';

// On macOS the reader of a named pipe gets no event while a write that is larger than the pipe is under way.
vi.mock('node:net', () => ({
  Socket: class extends EventEmitter {
    constructor({ fd }) {
      super();
      this.destroy = () => closeSync(fd);
    }
  },
}));

test('a write that is larger than the pipe arrives even if no event announces it', async () => {
  const box = new Box();
  const path = box.path('pipe');
  await makePipes([path], box.env.PATH, new AbortController().signal);
  const chunks = [];
  onTestFinished(readPipe(path, (chunk) => chunks.push(chunk)));
  const text = Array.from({ length: 50_000 }, (_, index) => index).join();
  const writer = spawn('dd', [`if=${box.write('text', text)}`, `of=${path}`, `bs=${text.length}`], { stdio: 'ignore' });
  onTestFinished(() => void writer.kill());
  await until(() => Buffer.concat(chunks).length >= text.length);
  expect(Buffer.concat(chunks).toString()).toBe(text);
});
