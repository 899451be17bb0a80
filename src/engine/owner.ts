/** A session, for its processes that no call started; or one call of it. */
export type SessionOwner = { kind: 'session'; session: string } | { kind: 'call'; session: string; call: number };

/** One run of a broker, of a shell that is asked for its environment, or of a kept process. `mark` names that run. */
export type DaemonOwner = { kind: 'broker' | 'probe' | 'kept'; mark: number };

/** Whose a process is. One that is `kept` without a mark is nobody's: it was spared, or is Berth's own. */
export type Owner = SessionOwner | DaemonOwner | { kind: 'kept'; mark?: undefined };

export const KEPT: Owner = { kind: 'kept' };

export function sessionOwner(session: string, call?: number): SessionOwner {
  return call === undefined ? { kind: 'session', session } : { kind: 'call', session, call };
}

export function isSessionOwner(owner: Owner | undefined): owner is SessionOwner {
  return owner?.kind === 'session' || owner?.kind === 'call';
}

export function sessionOf(owner: Owner | undefined): string | undefined {
  return isSessionOwner(owner) ? owner.session : undefined;
}

export function callOf(owner: Owner | undefined): number | undefined {
  return owner?.kind === 'call' ? owner.call : undefined;
}

/** Equal for equal owners, for use in maps and traces. */
export function ownerKey(owner: Owner): string {
  if (isSessionOwner(owner)) return owner.kind === 'call' ? `${owner.session}.${owner.call}` : owner.session;
  return owner.mark === undefined ? owner.kind : `${owner.kind} ${owner.mark}`;
}

/** Whether all that `inner` owns is also `outer`'s. A session includes its calls. */
export function includes(outer: Owner, inner: Owner): boolean {
  return outer.kind === 'session' ? outer.session === sessionOf(inner) : ownerKey(outer) === ownerKey(inner);
}
