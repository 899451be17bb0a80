// What XNU says about the machine's memory, and about each region of a process's.
import { figure, refuse } from './call.js';
import { bytesIn, ownProcess, procText } from './linux.js';
import { isTranslated } from './processes.js';
import { settings } from './settings.js';
import { pack, RegionWithPath, VmStatistics } from './structures.js';

export const KERNEL_PAGE = 16_384;
const TRANSLATED_PAGE = 4096;
const [SM_COW, SM_PRIVATE, SM_EMPTY, SM_SHARED] = [1, 2, 3, 4];

export function machineMemory() {
  const info = procText('meminfo');
  const [total, free, available] = ['MemTotal', 'MemFree', 'MemAvailable'].map((name) => bytesIn(info, name));
  return settings().memory ?? { total, free, fileBacked: Math.max(0, available - free), compressed: 0 };
}

/** osfmk/kern/host.c, vm_stats: pages that were read ahead are in the free count, and among the file-backed too. */
export function memoryStatistics(): Buffer {
  const { free, fileBacked, compressed } = machineMemory();
  const pages = (bytes: number) => figure(Math.floor(bytes / KERNEL_PAGE));
  const readAhead = pages(fileBacked / 8);
  return pack(VmStatistics, {
    free_count: pages(free) + readAhead,
    speculative_count: readAhead,
    external_page_count: pages(fileBacked),
    total_uncompressed_pages_in_compressor: pages(compressed),
  });
}

/** bsd/kern/kern_memorystatus_notify.c, convert_internal_pressure_level_to_dispatch_level. */
export const pressureLevel = () => ({ normal: 1, warning: 2, critical: 4 })[settings().pressure ?? 'normal'];

function readRegions(pid: number) {
  return procText(`${pid}/smaps`)
    .split(/^(?=[\da-f]+-[\da-f]+ )/m)
    .flatMap((text) => {
      const [, from, to, sharing, inode, path] = /^(\w+)-(\w+) ...(.) \S+ \S+ (\d+) *(.*)/.exec(text) ?? [];
      if (!from || path === '[vsyscall]') return [];
      // Linux gives shared anonymous memory a file of its own, and XNU does not.
      const isFile = inode !== '0' && !/^\/(dev\/zero|dev\/shm\/|SYSV|memfd:)/.test(path);
      const file = isFile ? { stat: { ino: Number(inode) }, path } : {};
      return [{ from: Number.parseInt(from, 16), to: Number.parseInt(to, 16), isShared: sharing === 's', file, text }];
    });
}

let walk: { pid: number; regions: ReturnType<typeof readRegions> } | undefined;

/**
 * osfmk/vm/bsd_vm.c, fill_procregioninfo: the region at or after an address. In osfmk/vm/vm_map.c, vm_map_region_walk
 * counts the dirty and compressed pages in the smaller page size of the two processes, and how many map them.
 * vm_map_region_top_walk counts, in the kernel's page size, the pages that the process has copied for itself.
 */
export function regionAt(pid: number, address: number): Buffer {
  if (address === 0 || walk?.pid !== pid) walk = { pid, regions: readRegions(ownProcess(pid).pid) };
  const { from, to, isShared, file, text } = walk.regions.find((region) => region.to > address) ?? refuse('EINVAL');
  const [own, shared] = [bytesIn(text, 'Private_Dirty'), bytesIn(text, 'Shared_Dirty', 'Shared_Clean')];
  // Linux gives this process's part of the shared pages, from which the number of their users follows.
  const part = bytesIn(text, 'Pss') - bytesIn(text, 'Private_Dirty', 'Private_Clean');
  const users = shared > 0 ? Math.max(2, Math.round(shared / Math.max(1024, part))) : 1;
  const page = isTranslated(process.pid) || isTranslated(pid) ? TRANSLATED_PAGE : KERNEL_PAGE;
  const mode = users === 1 ? SM_PRIVATE : isShared ? SM_SHARED : SM_COW;
  return pack(RegionWithPath, {
    address: from,
    size: to - from,
    pages_resident: figure(bytesIn(text, 'Rss') / page),
    pages_dirtied: figure((own + bytesIn(text, 'Shared_Dirty')) / page),
    pages_swapped_out: figure(bytesIn(text, 'Swap') / page),
    private_pages_resident: figure(mode === SM_SHARED ? 0 : own / KERNEL_PAGE),
    shared_pages_resident: figure((mode === SM_SHARED ? own + shared : shared) / KERNEL_PAGE),
    ref_count: users,
    share_mode: bytesIn(text, 'Rss', 'Swap') === 0 ? SM_EMPTY : mode,
    obj_id: (from / 4096) % 2 ** 32,
    vnode: file,
  });
}
