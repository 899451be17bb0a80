// A connection to a Unix socket leaves no trace in the kernel's tables, but it counts as an access to the socket's file.
import { statSync, utimesSync } from 'node:fs';
import { bestEffort, UNREACHABLE } from '../errors.js';
import { readText } from '../files.js';

/** Setting a file's times rounds them. */
const ROUNDING_MS = 0.01;

/** Whether the file system with this device number keeps no access times. */
function ignoresAccess(pid: number, device: number): boolean {
  const [major, minor] = [(device >>> 8) & 0xfff, (device & 0xff) | ((device >>> 12) & 0xfff00)];
  return new RegExp(`^\\d+ \\d+ ${major}:${minor} \\S+ \\S+ \\S*noatime`, 'm').test(
    readText(`/proc/${pid}/mountinfo`) ?? '',
  );
}

/**
 * When somebody connected to a process's socket, as far as its file shows. Null if nobody has, and nothing if that can't
 * be told. Under `relatime` only the first access after a change is noted, so the file's times are then set again as
 * they are, which counts as a change.
 */
export function lastConnection(pid: number, path: string): number | null | undefined {
  const file = `/proc/${pid}/${path.startsWith('/') ? 'root' : 'cwd'}/${path}`;
  const found = bestEffort(UNREACHABLE, () => statSync(file));
  if (!found?.isSocket() || ignoresAccess(pid, found.dev)) return undefined;
  const { atimeMs, mtimeMs, ctimeMs } = found;
  if (atimeMs > ctimeMs) bestEffort(UNREACHABLE, () => utimesSync(file, atimeMs / 1000, mtimeMs / 1000));
  return atimeMs > mtimeMs + ROUNDING_MS ? Math.round(atimeMs) : null;
}
