// Finds the tmux pane of each session, under the name that tmux's status line shows.

import { execFile } from 'node:child_process';
import type { ListedSession, ShownSession } from '../base/protocol/messages/listing.js';
import { findProgram } from '../system/host.js';
import { shellQuote } from '../system/printable.js';
import { lineage } from '../system/processes.js';

const ANSWER_MS = 1000;
const FORMAT = '#{pane_id} #{pane_pid} #{session_name}:#{window_index}.#{pane_index}';
/** A longer name would crowd the table, and the pane's id is as good a target. */
const LONGEST_TARGET = 16;

interface Pane {
  pid: number;
  target: string;
}

/** What tmux prints. Nothing if it is missing, fails or does not answer. */
function askTmux(socket: string, words: readonly string[]): Promise<string | undefined> {
  const tmux = findProgram('tmux', process.env.PATH);
  if (!tmux) return Promise.resolve(undefined);
  return new Promise((resolve) => {
    const options = { timeout: ANSWER_MS, killSignal: 'SIGKILL' } as const;
    execFile(tmux, ['-u', '-S', socket, ...words], options, (error, output) => resolve(error ? undefined : output));
  });
}

/** A server's panes by their ids. */
async function listPanes(socket: string): Promise<Map<string, Pane>> {
  const output = (await askTmux(socket, ['list-panes', '-a', '-F', FORMAT])) ?? '';
  const panes = new Map<string, Pane>();
  for (const [, id = '', pid, target = ''] of output.matchAll(/^(%\d+) (\d+) (.+)$/gm))
    panes.set(id, { pid: Number(pid), target: target.length > LONGEST_TARGET ? id : target });
  return panes;
}

/** Shows a session's pane to the user, as far as tmux can from here. Resolves to a line for the user. */
export async function goToPane({ tmux, pane: name }: ShownSession): Promise<string> {
  if (!tmux || !name) return 'Its agent is in no tmux pane.';
  const { socket, pane } = tmux;
  if ((await askTmux(socket, ['select-window', '-t', pane, ';', 'select-pane', '-t', pane])) === undefined)
    return `tmux did not select pane ${name}.`;
  // From outside that server, tmux would switch whichever client was used last.
  const isInside = process.env.TMUX?.startsWith(`${socket},`);
  if (isInside && (await askTmux(socket, ['switch-client', '-t', pane])) !== undefined) return `Went to pane ${name}.`;
  return `Selected pane ${name}. See it with: tmux -S ${shellQuote(socket)} attach -t ${pane}`;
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
