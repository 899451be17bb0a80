// Whose each process really is. The engine never sees any of this.
import type { Process } from './machine.js';

export const NEVER = Number.POSITIVE_INFINITY;

/** Something that Berth can be asked to stop. */
interface Stoppable {
  label: string;
  /** From when Berth may signal its processes. */
  stoppableAt: number;
  /** Whether Berth has all that it needs to finish the stop, and so must. */
  owed: boolean;
}

export interface TrueSession extends Stoppable {
  kind: 'session';
  id: string;
  agent?: Process;
  agentKind: string;
  workspace: string;
  /** The user has stopped it or something that it left, and then no evidence counts. */
  stoppedOnRequest: boolean;
  /** Whose process started it. */
  origin: Truth;
  /** Whether Berth could prove that origin in an undisturbed admission, and so must end this session with that one. */
  linked: boolean;
  /** Whether its variables have reached a process that is not its own. */
  hasFreed: boolean;
  calls: number;
}

export interface TrueCall extends Stoppable {
  kind: 'call';
  session: TrueSession;
  number: number;
  returnedAt?: number;
}

export interface TrueDaemon extends Stoppable {
  kind: 'broker' | 'probe';
  mark: number;
}

export type Truth =
  | TrueSession
  | TrueCall
  | TrueDaemon
  /** The user's own, kept or spared: it must never be signalled. */
  | { kind: 'foreign'; label: string }
  /** Nothing on the machine tells whose it is, so Berth is right whatever it does. */
  | { kind: 'undecidable'; label: string };

export const USERS: Truth = { kind: 'foreign', label: "the user's" };
export const FREED: Truth = { kind: 'foreign', label: 'kept or spared' };
export const UNDECIDABLE: Truth = { kind: 'undecidable', label: 'undecidable' };

export function sessionIn(truth: Truth): TrueSession | undefined {
  if (truth.kind === 'call') return truth.session;
  return truth.kind === 'session' ? truth : undefined;
}

export function isDaemon(truth: Truth): truth is TrueDaemon {
  return truth.kind === 'broker' || truth.kind === 'probe';
}

export function allowStop(target: Stoppable, now: number): void {
  target.stoppableAt = Math.min(target.stoppableAt, now);
}

/** The first moment at which a signal to this owner's processes is right. */
export function stoppableSince(truth: Truth): number {
  switch (truth.kind) {
    case 'foreign':
      return NEVER;
    case 'undecidable':
      return Number.NEGATIVE_INFINITY;
    case 'session':
      return Math.min(truth.stoppableAt, stoppableSince(truth.origin));
    case 'call':
      return Math.min(truth.stoppableAt, stoppableSince(truth.session));
    default:
      return truth.stoppableAt;
  }
}

export function isOwed(session: TrueSession): boolean {
  const parent = session.linked ? sessionIn(session.origin) : undefined;
  return session.owed || (!!parent && isOwed(parent));
}
