// Finds the tmux pane of each session, under the name that tmux's status line shows.
import { execFile } from 'node:child_process';
import type { ListedSession } from '../base/protocol/messages/listing.js';
import { lineage } from '../system/processes.js';
import { findProgram } from '../system/programs.js';

const ANSWER_MS = 1000;
const FORMAT = '#{pane_id} #{pane_pid} #{session_name}:#{window_index}.#{pane_index}';
/** A longer name would crowd the table, and the pane's id is as good a target. */
const LONGEST_TARGET = 16;

interface Pane {
  pid: number;
  target: string;
}

/** A server's panes by their ids. There are none if tmux is missing or does not answer. */
function listPanes(socket: string): Promise<Map<string, Pane>> {
  const tmux = findProgram('tmux', process.env.PATH);
  const panes = new Map<string, Pane>();
  if (!tmux) return Promise.resolve(panes);
  return new Promise((resolve) => {
    const words = ['-u', '-S', socket, 'list-panes', '-a', '-F', FORMAT];
    execFile(tmux, words, { timeout: ANSWER_MS, killSignal: 'SIGKILL' }, (_, output) => {
      for (const [, id = '', pid, target = ''] of output.matchAll(/^(%\d+) (\d+) (.+)$/gm))
        panes.set(id, { pid: Number(pid), target: target.length > LONGEST_TARGET ? id : target });
      resolve(panes);
    });
  });
}

/** The pane of each session that has one, by the session's id. It asks each tmux server once. */
export async function findPanes(sessions: readonly ListedSession[]): Promise<Map<string, string>> {
  const sockets = new Set(sessions.flatMap(({ tmux }) => tmux?.socket ?? []));
  const servers = new Map([...sockets].map((socket) => [socket, listPanes(socket)]));
  const found = new Map<string, string>();
  for (const { id, pid, tmux } of sessions) {
    const panes = tmux && (await servers.get(tmux.socket));
    if (!tmux || !panes) continue;
    const pane = panes.get(tmux.pane);
    if (panes.size === 0) found.set(id, tmux.pane);
    // An editor that was started from a pane passes that pane's variables on to terminals of its own.
    else if (pane && lineage(pid).some((ancestor) => ancestor.pid === pane.pid)) found.set(id, pane.target);
  }
  return found;
}
