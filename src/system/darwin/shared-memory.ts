// A process's memory with each shared page divided among its users, worked out from the regions of its address space.
import { askProcess, lastError, sysctlNumber } from './libsystem.js';
import { readRow } from './process-table.js';
import { usageOf } from './usage.js';

const REGION = {
  flavor: 8,
  size: 1272,
  compressed: 44,
  dirty: 48,
  references: 52,
  shareMode: 60,
  copied: 64,
  object: 72,
  address: 80,
  length: 88,
  inode: 104,
} as const;
const [SM_PRIVATE, SM_PRIVATE_ALIASED] = [2, 6];
const INTEL_PAGE_BYTES = 4096;

/** Anonymous memory, in bytes. The pages of a file are in no footprint. */
interface Region {
  own: number;
  shared: number;
  /** The kernel's object that holds the pages, and how many regions of all processes refer to it. */
  object: number;
  references: number;
}

function decode(info: Buffer, pageBytes: number, kernelPageBytes: number): Region {
  const field = (name: keyof typeof REGION): number => info.readUInt32LE(REGION[name]);
  const held = (field('dirty') + field('compressed')) * pageBytes;
  const isPrivate = [SM_PRIVATE, SM_PRIVATE_ALIASED].includes(field('shareMode'));
  // After a fork, the pages that a process has written to are copies of its own.
  const own = isPrivate ? held : Math.min(held, field('copied') * kernelPageBytes);
  return { own, shared: held - own, object: field('object'), references: field('references') };
}

function anonymousRegions(pid: number): Region[] | undefined {
  const kernelPageBytes = sysctlNumber('vm.pagesize');
  if (!kernelPageBytes) return undefined;
  // Most counts are in the smaller page size of the two processes, but that of the copies is always in the kernel's.
  const isTranslated = [pid, process.pid].some((one) => readRow(one)?.isTranslated);
  const pageBytes = isTranslated ? INTEL_PAGE_BYTES : kernelPageBytes;
  const regions: Region[] = [];
  for (let info = askProcess(pid, REGION); info; ) {
    if (info.readBigUInt64LE(REGION.inode) === 0n) regions.push(decode(info, pageBytes, kernelPageBytes));
    info = askProcess(pid, REGION, info.readBigUInt64LE(REGION.address) + info.readBigUInt64LE(REGION.length));
  }
  // That is how the kernel says that no region is left.
  return lastError() === 'EINVAL' && regions.length > 0 ? regions : undefined;
}

function sum(regions: readonly Region[], amount: (region: Region) => number): number {
  return regions.reduce((total, region) => total + amount(region), 0);
}

export function proportionalMemory(pid: number): number | undefined {
  const regions = anonymousRegions(pid);
  const footprint = usageOf(pid)?.footprint;
  if (!regions || footprint === undefined) return undefined;
  // A mapping that has been split refers to its object once for each piece.
  const pieces = new Map<number, number>();
  for (const { object } of regions) pieces.set(object, (pieces.get(object) ?? 0) + 1);
  const users = ({ object, references }: Region): number => Math.max(1, references / (pieces.get(object) ?? 1));
  const [own, shared] = [sum(regions, ({ own }) => own), sum(regions, ({ shared }) => shared)];
  // The footprint has more than the regions, such as graphics memory. It lacks the shared pages not yet touched.
  const unshared = Math.max(footprint - shared, Math.min(footprint, own));
  return Math.round(unshared + sum(regions, (region) => region.shared / users(region)));
}
