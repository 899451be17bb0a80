// The files that processes have open.
import { type BigIntStats, statSync } from 'node:fs';
import type { SeenFile } from '../disk-types.js';
import { BLOCK_BYTES } from '../seen-file.js';
import { describeDescriptors } from './descriptors.js';
import { askDescriptor, cString } from './libsystem.js';
import { ownPids } from './process-table.js';

const [FWRITE, S_IFMT, S_IFREG] = [2, 0o170000, 0o100000];
/** Each time is a count of seconds, and then one of nanoseconds. */
const OPEN_FILE = {
  type: 1,
  flavor: 2,
  size: 1200,
  mayFail: true,
  flags: 0,
  device: 24,
  mode: 28,
  links: 30,
  inode: 32,
  changed: 80,
  born: 96,
  blocks: 120,
  path: 176,
} as const;

function openFiles(pid: number, only?: readonly number[]): Buffer[] {
  return describeDescriptors(pid, OPEN_FILE, only).map(({ info }) => info);
}

function isWrittenTo(info: Buffer): boolean {
  return (info.readUInt16LE(OPEN_FILE.mode) & S_IFMT) === S_IFREG && !!(info.readUInt32LE(OPEN_FILE.flags) & FWRITE);
}

/** Node widens the device's number with its sign. */
function isSameFile(info: Buffer, { dev, ino }: BigIntStats): boolean {
  const isOnDevice = BigInt(info.readUInt32LE(OPEN_FILE.device)) === BigInt.asUintN(32, dev);
  return isOnDevice && info.readBigUInt64LE(OPEN_FILE.inode) === BigInt.asUintN(64, ino);
}

function asSeenFile(info: Buffer): SeenFile {
  const number = (offset: number): number => Number(info.readBigUInt64LE(offset));
  const time = (offset: number): number => number(offset) * 1000 + number(offset + 8) / 1e6;
  return {
    id: `${info.readInt32LE(OPEN_FILE.device)}:${number(OPEN_FILE.inode)}`,
    path: cString(info, OPEN_FILE.path),
    size: number(OPEN_FILE.blocks) * BLOCK_BYTES,
    bornAt: time(OPEN_FILE.born),
    changedAt: time(OPEN_FILE.changed),
    deleted: info.readUInt16LE(OPEN_FILE.links) === 0,
  };
}

export function pathAt(pid: number, fd: number): string | undefined {
  const info = askDescriptor(pid, fd, OPEN_FILE);
  return info && cString(info, OPEN_FILE.path);
}

export function filesHeldBy(pid: number): string[] {
  return openFiles(pid).map((info) => cString(info, OPEN_FILE.path));
}

export function openForWriting(pid: number): SeenFile[] {
  return openFiles(pid).filter(isWrittenTo).map(asSeenFile);
}

export function isOutputOf(pid: number, file: BigIntStats): boolean {
  return openFiles(pid, [1, 2]).some((info) => isSameFile(info, file));
}

/** It looks through all of this user's processes, so ask seldom. */
export function hasWriter(path: string): boolean {
  const file = statSync(path, { bigint: true, throwIfNoEntry: false });
  return !!file && ownPids().some((pid) => openFiles(pid).some((info) => isWrittenTo(info) && isSameFile(info, file)));
}
