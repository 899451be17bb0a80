import { readFileSync, readlinkSync } from 'node:fs';
import { CALL_DESCRIPTOR, portableMarks } from './darwin/marks.js';
import { attempt } from './errors.js';
import { processes } from './processes.js';
import { system } from './source.js';

/** What /proc says, laid out as macOS would give it. */
function strings(pid: number): Buffer {
  const line = readFileSync(`/proc/${pid}/cmdline`);
  const words = line.at(-1) === 0 ? line : Buffer.concat([line, Buffer.alloc(1)]);
  const count = Buffer.alloc(4);
  count.writeInt32LE(words.filter((byte) => byte === 0).length);
  const variables = attempt(() => readFileSync(`/proc/${pid}/environ`)) ?? Buffer.alloc(0);
  return Buffer.concat([count, Buffer.from('-\0\0\0'), words, variables]);
}

/** From now on this process knows whose a process is only as macOS does, and by the same code. */
export function usePortableMarks(): void {
  if (process.platform !== 'linux') return;
  const marks = portableMarks({
    strings: (pid): Buffer | undefined => attempt(() => strings(pid)),
    callFile: (pid): string | undefined => attempt(() => readlinkSync(`/proc/${pid}/fd/${CALL_DESCRIPTOR}`)),
  });
  Object.assign(processes, marks);
  Object.assign(system.resources, { pulse: () => undefined, watchExit: undefined, ranProgramBy: undefined });
}
