import type { Identity } from '../../system/types.js';

/** A session as brokers see it. The object stays the same for as long as the session lives. */
export interface SessionView {
  readonly id: string;
  readonly state: string;
  readonly agent: Identity;
  readonly workspace: string;
  readonly parent: { readonly session: string } | null;
}

/** What brokers need of the sessions that hold them. */
export interface Sessions {
  all(): SessionView[];
  get(id: string | undefined): SessionView | undefined;
  /** The session that a process belongs to right now. */
  of(pid: number): SessionView | undefined;
  /** Makes a nested session the root of a tree of its own. */
  detach(session: SessionView): void;
  /** A caller's environment without what ties it to the caller's session, since a broker serves others too. */
  untie(env: Readonly<Record<string, string>>): Record<string, string>;
}
