// Changes to the limits of a session that is running.

import type { Settings } from '../base/config/sections.js';
import type { Caps } from '../base/protocol/messages/session-requests.js';
import type { Call } from './calls/calls.js';
import type { SessionControl } from './parts.js';
import type { RecordView, Session } from './session.js';

/** The record with the caps that this call started with. A lowered cap must not stop a server that is running. */
export function recordForCall(record: RecordView, call: Call | undefined): RecordView {
  // A call's number is a pid, which a later call may have again.
  const earlier = call && record.earlierCaps?.find((one) => one.call === call.number && call.startedAt <= one.until);
  if (!earlier) return record;
  return { ...record, caps: { ...record.caps, callMemory: earlier.callMemory, callTasks: earlier.callTasks } };
}

function capsOfPresentCalls({ engine }: SessionControl, { record, calls }: Session): RecordView['earlierCaps'] {
  calls.refresh();
  return [...calls.all.values()].map((call) => {
    const { callMemory, callTasks } = recordForCall(record, call).caps;
    return { call: call.number, until: Math.max(engine.clock.now(), call.startedAt), callMemory, callTasks };
  });
}

/**
 * Gives a session these limits, except where its flags say otherwise. One that is missing stays as it is. A nested
 * session takes the tree's from its parent, so the parent's turn must come first.
 */
export function applyLimits(
  parts: SessionControl,
  session: Session,
  limits: Partial<Settings['limits']>,
  changes: Partial<Pick<RecordView, 'flags' | 'configStamp'>>,
): void {
  const { store, containment, engine } = parts;
  const { record } = session;
  const { caps: before } = record;
  const { flags = record.flags } = changes;
  const above = store.parentOf(session)?.record;
  const caps: Caps = {
    callMemory: flags.callMemory ?? limits.call_memory ?? before.callMemory,
    callTasks: flags.callTasks ?? limits.call_tasks ?? before.callTasks,
    treeMemory: above?.caps.treeMemory ?? flags.treeMemory ?? limits.tree_memory ?? before.treeMemory,
    treeTasks: above?.caps.treeTasks ?? flags.treeTasks ?? limits.tree_tasks ?? before.treeTasks,
  };
  const callCapsChange = caps.callMemory !== before.callMemory || caps.callTasks !== before.callTasks;
  store.update(session, {
    ...changes,
    caps,
    maxDepth: above?.maxDepth ?? limits.max_depth ?? record.maxDepth,
    maxAgents: above?.maxAgents ?? limits.max_agents ?? record.maxAgents,
    ...(callCapsChange && { earlierCaps: capsOfPresentCalls(parts, session) }),
  });
  // With no member to move, this only sets the tree's ceiling. A pass sets the one for all trees.
  if (!above) containment.moveToTree(record, []);
  engine.wake();
}
