import { randomBytes } from 'node:crypto';
import { readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../system/errors.js';
import type { Variables } from './request.js';

/** Variables that name a symbolic link which a tool makes for one shell, and points elsewhere to switch versions. */
export const PER_SHELL_LINKS: readonly string[] = ['FNM_MULTISHELL_PATH'];

/** The copy lies beside the original, where the tool leaves the link of every terminal too. */
function copyLink(link: string): string {
  const copy = join(dirname(link), `berth_${randomBytes(8).toString('hex')}`);
  try {
    symlinkSync(readlinkSync(link), copy);
    return copy;
  } catch (error) {
    // The link has gone or its folder is not writable. The shared link is then better than none.
    if (errorCode(error) === undefined) throw error;
    return link;
  }
}

/**
 * The shell's values, with each per-shell link replaced wherever it occurs. Many sessions share one answer, so a
 * session that moved the answer's own link would move it for all. A launch that has a link of its own keeps that one.
 */
export function withOwnLinks(values: Map<string, string>, launch: Variables, mayCopy: boolean): Map<string, string> {
  let result = values;
  for (const name of PER_SHELL_LINKS) {
    const shared = values.get(name);
    if (!shared) continue;
    const own = launch[name] || (mayCopy ? copyLink(shared) : shared);
    result = new Map([...result].map(([other, value]) => [other, value.split(shared).join(own)]));
  }
  return result;
}
