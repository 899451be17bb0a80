import { ELLIPSIS } from '../base/log/commands/command-line.js';
import type { LogEntry, StoppedEvent } from '../base/protocol/messages/events.js';

/** The entries of one stop are written together. */
const SAME_STOP_MS = 1000;

type Stop = LogEntry & StoppedEvent;

/** A stored command up to the first word that was left out. A server's workers differ only after that. */
function programOf({ command }: Stop): string {
  return command?.split(` ${ELLIPSIS}`, 1)[0] ?? '';
}

function isOneProcess(entry: LogEntry): entry is Stop {
  if (entry.event !== 'stopped' || typeof entry.command !== 'string') return false;
  return entry.count === undefined && entry.broker === undefined && entry.kept === undefined;
}

/** The log has an entry for each process of a stop. For a person, those of one program become one. */
export function mergeStops(entries: readonly LogEntry[]): LogEntry[] {
  const latest = new Map<string, Stop>();
  return entries.flatMap((entry) => {
    if (!isOneProcess(entry)) return entry;
    const key = JSON.stringify([entry.session, entry.call, entry.reason, programOf(entry)]);
    const merged = latest.get(key);
    if (!merged || Date.parse(entry.time) - Date.parse(merged.time) > SAME_STOP_MS) {
      const copy = { ...entry };
      latest.set(key, copy);
      return copy;
    }
    merged.count = (merged.count ?? 1) + 1;
    if (entry.signal === 'KILL') merged.signal = 'KILL';
    merged.message = `stopped ${programOf(merged)} (${merged.count} processes) with ${merged.signal}: ${merged.reason}`;
    return [];
  });
}

/** What a report counts as an action, in the order and the words of its summary. */
export const ACTION_WORDS: Partial<Record<LogEntry['event'], [one: string, many: string]>> = {
  stopped: ['stop', 'stops'],
  survived: ['failed stop', 'failed stops'],
  capped: ['cap reached', 'caps reached'],
  waiting: ['call held back', 'calls held back'],
  paused: ['pause', 'pauses'],
  refused: ['agent refused', 'agents refused'],
  kept: ['kept', 'kept'],
  spared: ['spared', 'spared'],
  lingering: ['left to linger', 'left to linger'],
  finishing: ['left to finish', 'left to finish'],
  repaired: ['repair', 'repairs'],
  alert: ['alert', 'alerts'],
};

/** Prompts are too many, and are the agent's doing. */
export function isAction(entry: LogEntry): boolean {
  return entry.event === 'alert' ? entry.alert?.kind !== 'needs-you' : Object.hasOwn(ACTION_WORDS, entry.event);
}
