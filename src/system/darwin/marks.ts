// Whose a process is, on a system with no tag and no cgroups. The session's variables are the mark, but macOS hides
// those of Apple's own programs, such as /bin/sleep and /bin/zsh. Two other things then stand in for them.
import { isSessionId } from '../tag.js';
import { uniqueIdsOf } from './identity.js';
import { pathAt } from './open-files.js';
import { readRow } from './process-table.js';
import { parseVariables, readStrings } from './strings.js';

type Variables = Record<string, string>;

/** The call helper leaves its call's file open here, for every process of the call to inherit. */
const CALL_DESCRIPTOR = 9;
const MOST_REMEMBERED = 4096;
const LAUNCHD = 1;

const marksById = new Map<bigint, Variables>();

function marksOfCallFile(pid: number): Variables {
  // A sandboxed command can't make a call's file, so it holds the folder of those files instead.
  const [, session, call] = /\/sessions\/(\w{7})\/calls(?:\/(\d+)|$)/.exec(pathAt(pid, CALL_DESCRIPTOR) ?? '') ?? [];
  return session ? { BERTH_SESSION: session, ...(call && { BERTH_CALL: call }) } : {};
}

function remember(pid: number, marks: Variables): void {
  const id = uniqueIdsOf(pid)?.own;
  if (id !== undefined) marksById.set(id, marks);
  const [oldest] = marksById.keys();
  if (marksById.size > MOST_REMEMBERED && oldest !== undefined) marksById.delete(oldest);
}

/**
 * One of Apple's programs that is started with its descriptors closed has no mark at all, and once it is orphaned it has
 * no ancestry either. Until its next exec the kernel still names the parent that it was born to, so it gets the marks
 * that were read from that parent.
 */
function marksOfBirthParent(pid: number): Variables | undefined {
  const parent = uniqueIdsOf(pid)?.parent;
  const inherited = parent === undefined ? undefined : marksById.get(parent);
  // A process that shows its variables without the marker was set free on purpose, as by `berth keep`.
  const isHidden = inherited && Object.keys(parseVariables(readStrings(pid))).length === 0;
  return isHidden && readRow(pid)?.ppid === LAUNCHD ? inherited : undefined;
}

export function environment(pid: number, names?: readonly string[]): Variables {
  const shown = parseVariables(readStrings(pid), names);
  if (!names?.includes('BERTH_SESSION')) return shown;
  // Another tool sets a variable of that name too.
  const found = isSessionId(shown.BERTH_SESSION ?? '') ? shown : { ...shown, ...marksOfCallFile(pid) };
  const { BERTH_SESSION = '', BERTH_CALL } = found;
  if (!isSessionId(BERTH_SESSION)) return marksOfBirthParent(pid) ?? found;
  remember(pid, { BERTH_SESSION, ...(BERTH_CALL && { BERTH_CALL }) });
  return found;
}
