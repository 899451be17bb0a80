import { parseStoredCall } from '../../engine/marks.js';
import { BerthError } from '../../system/errors.js';
import { hasAgent } from '../life/states.js';
import { findOwner } from '../lookup.js';
import type { SessionControl } from '../parts.js';
import type { Session } from '../session.js';
import type { SessionStore } from '../store.js';

export interface Nesting {
  parent: Session;
  /** The call of the parent that starts the new session, if one does. */
  call: number | undefined;
}

function depthOf(store: SessionStore, session: Session): number {
  let depth = 1;
  for (let link = session.record.parent; link && depth <= store.size; depth++) {
    link = store.get(link.session)?.record.parent ?? null;
  }
  return depth;
}

/** Whether a supervisor opened this session for this launcher, and died before it could answer. */
export function isFalseStart({ record }: Session, launcherPid: number): boolean {
  return record.state === 'starting' && record.launcher?.pid === launcherPid;
}

/** Where a new session would sit, whatever the limits say. */
export function enclosing(parts: SessionControl, pid: number): Nesting | undefined {
  const owner = findOwner(parts, pid);
  if (!owner) return undefined;
  const { session, verdict } = owner;
  if (!isFalseStart(session, pid))
    return { parent: session, call: verdict.role === 'member' ? verdict.call : undefined };
  const parent = parts.store.parentOf(session);
  return parent && { parent, call: parseStoredCall(session.record.parent?.call) };
}

/** Where a new session would sit. Throws the refusal if its tree is too deep or too full. */
export function findNesting(parts: SessionControl, pid: number): Nesting | undefined {
  const nesting = enclosing(parts, pid);
  if (!nesting) return undefined;
  const { id, tree, maxDepth, maxAgents } = nesting.parent.record;
  const refuse = (fact: string, key: string): never => {
    const message = `refused to start another agent: ${fact}. Do the work in this session, or ask the user to raise limits.${key} in Berth's config.`;
    parts.log({ event: 'refused', session: id, message });
    throw new BerthError('refused', message);
  };
  if (depthOf(parts.store, nesting.parent) >= maxDepth)
    refuse(`the nesting depth limit of ${maxDepth} is reached`, 'max_depth');
  const agents = parts.store.all.filter(({ record }) => record.tree === tree && hasAgent(record.state));
  if (agents.length >= maxAgents) refuse(`this tree has reached its limit of ${maxAgents} live agents`, 'max_agents');
  return nesting;
}
