import type { Overview } from '../base/protocol/messages/listing.js';
import { formatSize } from '../base/text/units.js';
import { plural } from '../system/printable.js';
import { folderName } from './format.js';
import { sum } from './listing.js';

/** One line on the whole machine. */
export function summarise({ trees, sessions, brokers, kept }: Overview, longIdleMs: number): string {
  const idle = trees.filter(({ idleMs }) => idleMs >= longIdleMs);
  const calls = sum(sessions, (session) => session.calls.filter(({ state }) => state !== 'finished').length);
  const memory = formatSize(sum([...trees, ...brokers, ...kept], (one) => one.memory));
  const helpers = brokers.length > 0 ? ` ${plural(brokers.length, 'broker')},` : '';
  const running = kept.filter(({ state }) => state !== 'ended');
  const staying = running.length > 0 ? ` ${running.length} staying,` : '';
  const all = `${plural(sessions.length, 'session')}, ${plural(calls, 'call')},${helpers}${staying} ${memory}`;
  const held = formatSize(sum(idle, (tree) => tree.memory));
  return idle.length > 0 ? `${all}; ${sum(idle, (tree) => tree.sessions.length)} long idle, holding ${held}` : all;
}

/** Names the agents that wait for the user, each with its pane. Nothing if none does. */
export function whoWaits({ sessions }: Overview): string | undefined {
  const names = sessions
    .filter(({ activity }) => activity === 'waiting')
    .map(({ workspace, pane }) => (pane ? `${folderName(workspace)} (${pane})` : folderName(workspace)));
  return names.length > 0 ? `${names.length === 1 ? 'Needs' : 'Need'} you: ${names.join(', ')}` : undefined;
}
