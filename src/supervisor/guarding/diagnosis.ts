import type { Diagnosis } from '../../guards/diagnosis.js';
import type { Volumes } from '../../guards/disk/volumes.js';
import { known, UNKNOWN } from '../../system/reading.js';
import type { ProcessSource } from '../../system/source.js';
import { once, oncePer } from './once.js';

/** For one snapshot. Each reading is taken when it is first asked for. */
export function diagnosisOf(source: ProcessSource, volumes: Volumes): Diagnosis {
  const { diagnostics, disks } = source;
  const countOfWrites = (pid: number): ReturnType<Diagnosis['bytesMoved']> => {
    const written = disks.written(pid)?.toAnything;
    return written === undefined ? undefined : { read: 0, written };
  };
  return {
    bytesMoved: oncePer((pid) => (diagnostics ? known(diagnostics.bytesMoved(pid)) : countOfWrites(pid))),
    filesWritten: oncePer((pid) =>
      disks
        .openForWriting(pid, (path) => volumes.isWatched(path))
        .map((file) => ({ ...file, mount: volumes.holding(file.path)?.mount.path })),
    ),
    waitsOn: oncePer((pid) => known(diagnostics?.waitsOn(pid))),
    descriptors: oncePer((pid) => known(diagnostics?.descriptors(pid))),
    handles: oncePer((pid) => known(diagnostics?.handles(pid))),
    anonymousMemory: oncePer(source.anonymousMemory),
    mayServe(pids): boolean {
      const servers = pids.some(source.mayHoldSocket) ? source.servers(pids) : new Map();
      return servers === UNKNOWN || servers.size > 0;
    },
    pseudoTerminals: once(() => known(diagnostics?.pseudoTerminals())),
    inotifyLimit: once(() => known(diagnostics?.inotifyLimit())),
  };
}
