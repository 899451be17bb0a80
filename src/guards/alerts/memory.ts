// A call, an MCP server or the agent itself holds more than a quarter of the machine.
import type { AlertCause } from '../../base/protocol/messages/alerts.js';
import { formatSize } from '../../base/text/units.js';
import type { Guard } from '../guard.js';
import type { Snapshot } from '../snapshot.js';
import { alerting, type Look, nameOf, type Raised, stopCommandFor, whose, withModel } from './alerting.js';

const LARGE_SHARE = 1 / 4;
/** The peak of an ordinary build is over before anybody could act on an alert. */
const LASTING_MS = 15_000;
/** An alert ends only below this part of the mark, so that a size which hovers there raises one. */
const HYSTERESIS = 0.9;

interface Holder extends Pick<AlertCause, 'key' | 'session' | 'workspace' | 'remedy'> {
  name: string;
  memory: number;
}

/** Those that may hold this much. Only they are measured. */
function holdersOf(snapshot: Snapshot, least: number): Holder[] {
  const agents = snapshot.sessions.flatMap(({ id, agent }): Holder[] => {
    const own = snapshot.table.get(agent.pid);
    if (own?.start !== agent.start || own.rss < least) return [];
    const [name, remedy] = [`the agent (pid ${own.pid})`, 'Restart the agent, and resume its conversation.'];
    return [{ key: id, session: id, name, remedy, memory: snapshot.diagnosis.anonymousMemory(own) }];
  });
  const units = snapshot.units.flatMap((unit): Holder[] => {
    const memory = snapshot.memoryOf(unit, least) + (snapshot.filesInMemory.get(unit.id) ?? 0);
    if (memory < least || unit.isEnding || unit.isCommand) return [];
    const stop = stopCommandFor(unit);
    const name = stop ? nameOf(unit) : `a helper of the agent (${nameOf(unit)})`;
    const remedy = stop
      ? `If that is too much, stop it with ${stop}.`
      : 'Restart it from the agent, or turn it off there.';
    return [{ ...whose(unit), name, remedy, memory }];
  });
  return [...agents, ...units];
}

/** It remembers since when each holder has been large. */
function look(snapshot: Snapshot, before: ReadonlyMap<string, number>): Look<ReadonlyMap<string, number>> {
  const { machine, elapsed } = snapshot;
  if (!machine) return { raised: [], memory: before };
  const mark = LARGE_SHARE * machine.total;
  const large = holdersOf(snapshot, HYSTERESIS * mark).filter(
    ({ key, memory }) => memory > (before.has(key) ? HYSTERESIS * mark : mark),
  );
  const since = new Map(large.map(({ key }) => [key, before.get(key) ?? elapsed]));
  const lasting = large.filter(({ key }) => elapsed - (since.get(key) ?? elapsed) >= LASTING_MS);
  const raised = lasting.map(({ name, memory, ...rest }): Raised => {
    const message = `${name} holds ${formatSize(memory)} of the machine's ${formatSize(machine.total)} of memory`;
    return withModel({ kind: 'memory', ...rest, message }, 'A command that runs the machine out of memory will be.');
  });
  return { raised, memory: since, againInMs: lasting.length < large.length ? LASTING_MS / 5 : undefined };
}

export const largeMemoryGuard: Guard<unknown> = alerting<ReadonlyMap<string, number>>({
  name: 'against large holders of memory',
  everyMs: LASTING_MS / 5,
  initial: new Map(),
  look,
});
