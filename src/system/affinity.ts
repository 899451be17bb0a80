// Which cores a process may run on. Only Linux lets one process set that for another and for all that it starts.
import { availableParallelism } from 'node:os';
import { attempt } from './errors.js';
import { libc } from './native.js';

const MASK_BYTES = 128;
const getAffinity = libc('int sched_getaffinity(int pid, size_t size, void *mask)');
const setAffinity = libc('int sched_setaffinity(int pid, size_t size, void *mask)');

/** Where the system can't tell, every process is taken to have all the cores. */
export function coresOf(pid: number): number[] {
  const mask = Buffer.alloc(MASK_BYTES);
  const isRead = process.platform === 'linux' && attempt(() => getAffinity(pid, MASK_BYTES, mask)) === 0;
  const numbers = Array.from({ length: isRead ? MASK_BYTES * 8 : availableParallelism() }, (_, core) => core);
  return isRead ? numbers.filter((core) => mask.readUInt8(core >> 3) & (1 << (core & 7))) : numbers;
}

export function confineToCores(pid: number, cores: readonly number[]): void {
  if (process.platform !== 'linux') return;
  const mask = Buffer.alloc(MASK_BYTES);
  for (const core of cores) mask.writeUInt8(mask.readUInt8(core >> 3) | (1 << (core & 7)), core >> 3);
  attempt(() => setAffinity(pid, MASK_BYTES, mask));
}
