import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, sep } from 'node:path';
import type { SessionStore } from '../sessions/store.js';
import { systemPath } from '../system/host.js';
import type { ProcessSource } from '../system/source.js';

/** Where the user's programs, desktop and tmux are. No secret is among them. */
const NAMES =
  'HOME USER PATH LANG DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS TMUX'.split(' ');

/**
 * The variables for a notification's program. The supervisor has none of the user's, so they come from the newest agent
 * that the user started. With no session left, the function repeats what it gave last.
 */
export function userVariables(store: SessionStore, source: ProcessSource): () => Record<string, string> {
  let latest: Record<string, string> = {
    HOME: homedir(),
    PATH: [dirname(process.execPath), systemPath].join(delimiter),
    // GLib looks for the desktop's bus here when nothing names it.
    ...(process.getuid && { XDG_RUNTIME_DIR: `/run/user/${process.getuid()}` }),
  };
  return (): Record<string, string> => {
    const records = store.all.map(({ record }) => record);
    const newest = records.findLast(({ parent, state }) => !parent && state === 'running');
    const found = newest ? source.environment(newest.agent.pid, NAMES) : {};
    const { HOME, PATH } = found;
    if (!HOME || !PATH) return latest;
    // A sandboxed agent can write to its workspace, and must not get a program there run outside the sandbox.
    const workspaces = records.map(({ workspace }) => workspace + sep).filter((one) => !(HOME + sep).startsWith(one));
    const isSafe = (folder: string): boolean =>
      isAbsolute(folder) && !workspaces.some((workspace) => (folder + sep).startsWith(workspace));
    latest = { ...found, PATH: PATH.split(delimiter).filter(isSafe).join(delimiter) || systemPath };
    return latest;
  };
}
