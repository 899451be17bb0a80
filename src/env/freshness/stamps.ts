import { createHash } from 'node:crypto';
import type { BigIntStats } from 'node:fs';
import { lstat, readFile, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { processes } from '../../system/processes.js';
import { MAX_SCANNED_BYTES } from '../limits.js';
import { expandGlob, globRoot } from './glob.js';

/** Something that an answer rests on: a file's content, only its presence, the names that match a pattern, or a process. */
export type Dependency = `${'stat' | 'exists' | 'glob' | 'pid'}:${string}`;

interface Stamp {
  state: string;
  /** Of the content, when asked for. */
  digest?: string | undefined;
}
export type Stamps = Map<Dependency, Stamp>;

const ABSENT = 'absent';
/** FAT rounds file times to this, and HFS+, ext3 and some network filesystems to half of it. */
const COARSE_MS = 2000;

export function pathOf(dependency: Dependency): string {
  return dependency.slice(dependency.indexOf(':') + 1);
}

function look(path: string, how: typeof stat = stat): Promise<BigIntStats | undefined> {
  return how(path, { bigint: true }).catch(() => undefined);
}

function isCoarse(stats: BigIntStats): boolean {
  return stats.ctimeNs % 10_000_000n === 0n;
}

function digestOf(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('base64');
}

/** `stat` follows links, so the identity is the target's. The change time catches an edit that restores the others. */
async function stamp(dependency: Dependency, withDigest: boolean): Promise<Stamp> {
  const path = pathOf(dependency);
  if (dependency.startsWith('glob:')) return { state: digestOf((await expandGlob(path)).join('\0')) };
  if (dependency.startsWith('pid:')) return { state: String(processes.stat(Number(path))?.start) };
  const stats = await look(path);
  if (!stats) return { state: ABSENT };
  // Reading a pipe, which some vaults offer in place of a file, would take its content from the shell.
  if (!stats.isFile()) return { state: `type ${stats.mode & 0o170000n}` };
  if (dependency.startsWith('exists:')) return { state: `file ${stats.mode} ${stats.size > 0n}` };
  const read = (withDigest || isCoarse(stats)) && stats.size <= MAX_SCANNED_BYTES;
  const digest = read ? await readFile(path).then(digestOf, () => undefined) : undefined;
  const state = [stats.dev, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs, isCoarse(stats) && digest].join();
  return { state, digest };
}

export async function takeStamps(dependencies: Dependency[], withDigests: boolean = false): Promise<Stamps> {
  const unique = [...new Set(dependencies)];
  return new Map(await Promise.all(unique.map(async (one) => [one, await stamp(one, withDigests)] as const)));
}

export async function stillHold(stamps: Stamps): Promise<boolean> {
  const now = await takeStamps([...stamps.keys()]);
  return [...stamps].every(([dependency, { state }]) => now.get(dependency)?.state === state);
}

/** The latest time at which the file, or the link to it, can have changed. 0 if there is none. */
export async function touchedAt(path: string): Promise<number> {
  const both = await Promise.all([look(path), look(path, lstat)]);
  return Math.max(...both.map((stats) => (stats ? Number(stats.ctimeMs) + (isCoarse(stats) ? COARSE_MS : 0) : 0)));
}

async function touchedSince(path: string, time: number): Promise<boolean> {
  return (await touchedAt(path)) > time;
}

/** For a dependency that the probe itself revealed, there is no earlier stamp, only the file's times. */
async function changedSince(dependency: Dependency, state: string, time: number, ran: Set<string>): Promise<boolean> {
  const path = pathOf(dependency);
  if (dependency.startsWith('glob:')) return touchedSince(globRoot(path), time);
  if (state !== ABSENT) return !state.startsWith('type') && touchedSince(path, time);
  const temporary = [tmpdir(), '/tmp'].includes(dirname(path));
  return ran.has(path) && !temporary && touchedSince(dirname(path), time);
}

/**
 * Whether anything changed between `before`, taken at `time`, and `after`. Where both have digests, equal content
 * counts as no change, so that an rc which regenerates a file and then sources it can still be cached.
 */
export async function changedDuring(before: Stamps, after: Stamps, time: number, ran: Set<string>): Promise<boolean> {
  const changes = [...after].map(([dependency, { state, digest }]) => {
    const earlier = before.get(dependency);
    if (!earlier) return changedSince(dependency, state, time, ran);
    return earlier.state !== state && !(digest && digest === earlier.digest);
  });
  return (await Promise.all(changes)).includes(true);
}
