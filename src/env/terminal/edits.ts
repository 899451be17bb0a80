// When start-up files were last edited. Times are wall-clock milliseconds.
import { stat } from 'node:fs/promises';
import { expandGlob } from '../freshness/glob.js';
import { type Dependency, pathOf, touchedAt } from '../freshness/stamps.js';

/** Shells write these by themselves, so a change is nobody's edit. A running fish follows its file of variables. */
const GENERATED_FILE = /\/(\.cache\/|\.zcompdump|\.(zsh|bash)_sessions\/|fish_variables$)/;

export interface Edit {
  path: string;
  time: number;
}

async function editTime(dependency: Dependency): Promise<number> {
  const path = pathOf(dependency);
  if (GENERATED_FILE.test(path)) return 0;
  if (dependency.startsWith('stat:')) return touchedAt(path);
  if (dependency.startsWith('glob:'))
    return (await lastEdit((await expandGlob(path)).map((match): Dependency => `stat:${match}`))).time;
  // Of a path that is only tested for, nothing counts but its coming into being.
  const stats = dependency.startsWith('exists:') ? await stat(path).catch(() => undefined) : undefined;
  return stats && (stats.isFile() || stats.isDirectory()) ? stats.birthtimeMs : 0;
}

/** A deleted file is no edit here, since filling in would not take its variables away. With no file, the time is 0. */
export async function lastEdit(dependencies: Dependency[]): Promise<Edit> {
  const edits = await Promise.all(dependencies.map(async (one) => ({ path: pathOf(one), time: await editTime(one) })));
  return edits.reduce((last, edit) => (edit.time > last.time ? edit : last), { path: '', time: 0 });
}
