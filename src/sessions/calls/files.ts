import { appendFileSync, readdirSync, statSync, unlinkSync, watch } from 'node:fs';
import { join } from 'node:path';
import { DISK_REFUSALS } from '../../base/log/events.js';
import { bestEffort } from '../../system/errors.js';
import { readText } from '../../system/files.js';

const MAX_NOTICE_BYTES = 4096;

/** The files through which one session's wrappers and the supervisor talk. A file that is not there reads as nothing. */
export interface CallFiles {
  list(): number[];
  read(call: number): string | undefined;
  times(call: number): { createdAt: number; changedAt: number } | undefined;
  append(call: number, line: string): void;
  remove(call: number): void;
  /** Adds a line for the session's next call to print. */
  appendNotice(line: string): void;
  /** Returns what ends the watch, or nothing if no watch could be set. */
  watch(onWrite: (call: number) => void): (() => void) | undefined;
}

export function callFilesIn(directory: string): CallFiles {
  const folder = join(directory, 'calls');
  const fileOf = (call: number): string => join(folder, String(call));
  return {
    list: (): number[] => bestEffort(DISK_REFUSALS, () => readdirSync(folder).map(Number)) ?? [],
    read: (call): string | undefined => readText(fileOf(call)),
    times(call): ReturnType<CallFiles['times']> {
      const found = bestEffort(DISK_REFUSALS, () => statSync(fileOf(call)));
      return found && { createdAt: found.birthtimeMs || found.mtimeMs, changedAt: found.mtimeMs };
    },
    append: (call, line): void => bestEffort(DISK_REFUSALS, () => appendFileSync(fileOf(call), `${line}\n`)),
    remove: (call): void => bestEffort(DISK_REFUSALS, () => unlinkSync(fileOf(call))),
    appendNotice(line): void {
      const file = join(directory, 'messages');
      if ((bestEffort(DISK_REFUSALS, () => statSync(file).size) ?? 0) > MAX_NOTICE_BYTES) return;
      bestEffort(DISK_REFUSALS, () => appendFileSync(file, `${line}\n`, { mode: 0o600 }));
    },
    watch(onWrite): (() => void) | undefined {
      const listener = (event: string, name: string | null): void => {
        if (event === 'change') onWrite(Number(name));
      };
      const watcher = bestEffort([...DISK_REFUSALS, 'EMFILE'], () =>
        watch(folder, { persistent: false }, listener).on('error', () => {}),
      );
      return watcher && ((): void => watcher.close());
    },
  };
}
