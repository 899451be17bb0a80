import { randomBytes } from 'node:crypto';
import { readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../system/errors.js';
import type { Variables } from './request.js';

/** It names a symbolic link which fnm makes for one shell, and points elsewhere to switch versions. */
export const FNM_LINK = 'FNM_MULTISHELL_PATH';

/** The copy lies beside the original, where fnm leaves the link of every terminal too. */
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
 * The shell's values, with fnm's link replaced wherever it occurs. Many sessions share one answer, so a
 * session that moved the answer's own link would move it for all. A launch that has a link of its own keeps that one.
 */
export function withOwnLink(values: Map<string, string>, launch: Variables, mayCopy: boolean): Map<string, string> {
  const shared = values.get(FNM_LINK);
  if (!shared) return values;
  const own = launch[FNM_LINK] || (mayCopy ? copyLink(shared) : shared);
  return new Map([...values].map(([name, value]) => [name, value.split(shared).join(own)]));
}
