// What the guards that only raise alerts have in common: they look now and then, and restate their alerts in between.
import type { AlertCause } from '../../base/protocol/messages/alerts.js';
import { knownName } from '../../engine/names.js';
import type { Unit } from '../../engine/unit.js';
import { printable } from '../../system/printable.js';
import type { Action, Guard, RaiseAlert, Ruling } from '../guard.js';
import type { Snapshot } from '../snapshot.js';

/** While an alert stands, a pass looks again after this long, so that the alert ends soon after its cause. */
const STANDING_MS = 1000;
/** An idle supervisor makes a pass this often anyway, but one that has no session left would make none. */
const LAST_PASS_MS = 30_000;

export type Raised = Omit<RaiseAlert, 'do'>;

export interface Look<Memory> {
  raised: readonly Raised[];
  memory: Memory;
  /** Set while a cause has been seen, and has yet to last long enough. */
  againInMs?: number;
}

interface State<Memory> extends Omit<Look<Memory>, 'againInMs'> {
  dueAt: number;
  /** Whether that look needs a pass of its own. Otherwise it goes with one that comes anyway. */
  needsPass: boolean;
}

export interface Alerter<Memory> {
  name: string;
  /** The least time between two looks while nothing is the matter. */
  everyMs: number;
  initial: Memory;
  look(snapshot: Snapshot, memory: Memory): Look<Memory>;
}

export function alerting<Memory>({ name, everyMs, initial, look }: Alerter<Memory>): Guard<State<Memory>> {
  function next(snapshot: Snapshot, before: State<Memory>): State<Memory> {
    const { elapsed, sessions, units } = snapshot;
    const isAnyoneLeft = units.length > 0 || sessions.some(({ state }) => state !== 'stopping');
    if (!isAnyoneLeft) return { raised: [], memory: initial, dueAt: elapsed, needsPass: false };
    if (elapsed < before.dueAt) return before;
    const { raised, memory, againInMs } = look(snapshot, before.memory);
    const waitMs = Math.min(againInMs ?? everyMs, raised.length > 0 ? STANDING_MS : everyMs);
    return { raised, memory, dueAt: elapsed + waitMs, needsPass: againInMs !== undefined };
  }

  function judge(snapshot: Snapshot, before: State<Memory>): Ruling<State<Memory>> {
    const state = next(snapshot, before);
    const actions = state.raised.map((raised): Action => ({ do: 'alert', ...raised }));
    if (state.needsPass) return { actions, state, passInMs: state.dueAt - snapshot.elapsed };
    return { actions, state, passInMs: actions.length > 0 ? LAST_PASS_MS : undefined };
  }

  return { name, onlyTells: true, initial: { raised: [], memory: initial, dueAt: 0, needsPass: false }, judge };
}

/** An alert of which its own session's model hears too. */
export function withModel(alert: AlertCause, advice: string): Raised {
  const sessions = alert.session === null ? [] : [alert.session];
  return { alert, forModels: { sessions, text: `${alert.message}. Nothing was stopped. ${advice}` } };
}

/** What a person calls the unit. */
export function nameOf({ command, processes: [first], id }: Unit): string {
  return printable(command ?? (first ? knownName(first) : `call ${id}`));
}

/** The parts of an alert that say whose it is. */
export function whose({ id, session, workspace }: Unit): Pick<AlertCause, 'key' | 'session' | 'workspace'> {
  return { key: id, session: session?.id ?? null, workspace };
}

/** The command that stops the unit. An MCP server or a hook has none, since it is the agent's to stop. */
export function stopCommandFor({ id, call, keptName }: Unit): string | undefined {
  if (keptName !== undefined) return `\`berth stop ${printable(keptName)}\``;
  return call === undefined ? undefined : `\`berth stop ${id}\``;
}
