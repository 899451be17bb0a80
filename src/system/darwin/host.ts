import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { hostname, machine } from 'node:os';
import { bestEffort } from '../errors.js';
import type { Host } from '../interface/host.js';
import { libc } from '../native.js';
import { packagePath } from '../package.js';
import { posixHost } from '../posix/host.js';
import { fill } from './libsystem.js';
import { readRow } from './process-table.js';

const gethostuuid = libc('int gethostuuid(void *id, void *wait)');

const NATIVE_HELPER = 'Darwin-arm64';
const NOTIFY = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];

let temporaryDirectory: string | undefined;

function askForTemporaryDirectory(): string {
  return execFileSync('/usr/bin/getconf', ['DARWIN_USER_TEMP_DIR'], { encoding: 'utf8', timeout: 1000 }).trim();
}

export const host: Host = {
  ...posixHost,
  // The hardware's id. A Mac's host name changes with the network that it is on.
  machineName: () =>
    fill(16, (into) => gethostuuid(into, BigInt64Array.of(1n, 0n)) === 0)?.toString('hex') ?? hostname(),
  terminalTemporaryDirectory(): string | undefined {
    temporaryDirectory ??= bestEffort([], askForTemporaryDirectory) ?? '';
    return temporaryDirectory || undefined;
  },
  // An Intel Node on Apple silicon sees an Intel Mac. An Intel helper would start every call's shell translated too.
  helperFolder(): string {
    const isTranslated = machine() === 'x86_64' && readRow(process.pid)?.isTranslated;
    // An install from source has only the helper that it has built.
    const runsNative = isTranslated && existsSync(packagePath('dist', 'native', NATIVE_HELPER));
    return runsNative ? NATIVE_HELPER : posixHost.helperFolder();
  },
  desktopNotification: (title, body) => ({
    argv: ['/usr/bin/osascript', ...NOTIFY.flatMap((line) => ['-e', line]), '--', title, body],
  }),
};
