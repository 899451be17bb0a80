// Compiling a bundle is a tenth of a launch. V8 can save what it compiled, but Node does that by itself only from 22 on.
import { closeSync, fstatSync, openSync, readFileSync, type Stats, statfsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { bestEffort, DISK_FULL, UNREACHABLE } from './errors.js';
import { ensureDirectory, replaceFile } from './files.js';
import { compiledCodeFolder } from './home.js';

/** What is left on a disk that is nearly full is worth more than a quicker start. */
const LEAST_FREE_BYTES = 64 * 1024 ** 2;

function readWithStatus(path: string): { bytes: Buffer; status: Stats } {
  const fd = openSync(path, 'r');
  try {
    return { status: fstatSync(fd), bytes: readFileSync(fd) };
  } finally {
    closeSync(fd);
  }
}

/** Whoever can write saved code can run anything as this user. */
function isPrivateFile(status: Stats | undefined): boolean {
  return !!status?.isFile() && (!process.getuid || (status.uid === process.getuid() && !(status.mode & 0o022)));
}

/**
 * V8 checks only the length of the source, and crashes on damaged code. So the file ends in a stamp that names the very
 * bundle, and holds the code twice. Comparing the copies is quicker than loading a module for a checksum.
 */
function readSaved(path: string, stamp: Buffer): Buffer | undefined {
  if (!isPrivateFile(statSync(path, { throwIfNoEntry: false }))) return undefined;
  const { bytes, status } = readWithStatus(path);
  const length = (bytes.length - stamp.length) / 2;
  const code = bytes.subarray(0, length);
  const isWhole = bytes.subarray(2 * length).equals(stamp) && bytes.subarray(length, 2 * length).equals(code);
  return isPrivateFile(status) && isWhole ? code : undefined;
}

function save(root: string, path: string, code: Buffer, stamp: Buffer): void {
  // This throws where there is no root, so a command that stores nothing else still leaves no trace.
  const { bavail, bsize } = statfsSync(root);
  if (bavail * bsize < LEAST_FREE_BYTES) return;
  ensureDirectory(dirname(path));
  replaceFile(path, Buffer.concat([code, code, stamp]));
}

/** Runs a CommonJS bundle, with the code that an earlier run saved in `root`. If there is none, it is saved at exit. */
export function runBundle(file: string, root: string, load: NodeJS.Require): void {
  const { bytes, status } = readWithStatus(file);
  const stamp = Buffer.from(`\n${file} ${status.ino} ${status.size} ${status.ctimeMs}`);
  const path = join(compiledCodeFolder(root), `${basename(file, '.cjs')}-${process.arch}-${process.versions.v8}`);
  const cachedData = bestEffort(UNREACHABLE, () => readSaved(path, stamp));
  const source = Buffer.concat([Buffer.from('(function (require, __filename) {'), bytes, Buffer.from('\n})')]);
  const script = new Script(source.toString(), { filename: file, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    // By then V8 has also compiled the functions that the command called.
    process.on('exit', () =>
      bestEffort([...UNREACHABLE, ...DISK_FULL], () => save(root, path, script.createCachedData(), stamp)),
    );
  }
  script.runInThisContext()(load, file);
}
