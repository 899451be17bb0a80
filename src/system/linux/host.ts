import { lstatSync, mkdirSync, statfsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { bestEffort, catching, DENIED, MISSING } from '../errors.js';
import { readText } from '../files.js';
import type { Host } from '../interface/host.js';
import { posixHost } from '../posix/host.js';

const [TMPFS, RAMFS] = [0x01021994, 0x858458f6];
const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\\': '\\\\' };

function memoryDirectory(): string | undefined {
  const uid = process.getuid?.();
  // A sandbox has a /dev of its own, so the first is preferred.
  return [join('/run/user', String(uid), 'berth-memory'), join('/dev/shm', `berth-memory-${uid}`)].find((path) =>
    bestEffort([...MISSING, ...DENIED], () => {
      catching(['EEXIST'], () => mkdirSync(path, 0o700));
      const found = lstatSync(path);
      const isPrivate = found.isDirectory() && found.uid === uid && (found.mode & 0o777) === 0o700;
      return isPrivate && [TMPFS, RAMFS].includes(statfsSync(path).type);
    }),
  );
}

export const linuxHost: Host = {
  ...posixHost,
  machineName: () => readText('/etc/machine-id')?.trim() || hostname(),
  memoryDirectory,
  terminalTemporaryDirectory: undefined,
  desktopNotification(title, body): { argv: string[] } {
    // notify-send expands backslashes in the body, and the desktop reads it as markup.
    const plain = body.replace(/[&<>\\]/g, (character) => ESCAPES[character] ?? character);
    return { argv: ['notify-send', '--app-name=Berth', '--', title, plain] };
  },
};
