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

function merge(stops: readonly [Stop, ...Stop[]]): Stop {
  const [first] = stops;
  if (stops.length === 1) return first;
  const signal = stops.some((one) => one.signal === 'KILL') ? 'KILL' : first.signal;
  const message = `stopped ${programOf(first)} (${stops.length} processes) with ${signal}: ${first.reason}`;
  return { ...first, signal, count: stops.length, message };
}

/** The log has an entry for each process of a stop. For a person, those of one program become one. */
export function mergeStops(entries: readonly LogEntry[]): LogEntry[] {
  const open = new Map<string, [Stop, ...Stop[]]>();
  const lines: (LogEntry | [Stop, ...Stop[]])[] = [];
  for (const entry of entries) {
    if (!isOneProcess(entry)) {
      lines.push(entry);
      continue;
    }
    const key = JSON.stringify([entry.session, entry.call, entry.reason, programOf(entry)]);
    const group = open.get(key);
    if (group && Date.parse(entry.time) - Date.parse(group[0].time) <= SAME_STOP_MS) {
      group.push(entry);
      continue;
    }
    const started: [Stop] = [entry];
    open.set(key, started);
    lines.push(started);
  }
  return lines.map((line) => (Array.isArray(line) ? merge(line) : line));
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
