// What an agent says that it is doing, in files of its own or of Berth's plugin for it.

import { containFault } from '../../base/log/faults.js';
import type { ListedSession } from '../../base/protocol/messages/listing.js';
import { childrenIn } from '../../engine/table.js';
import { processes } from '../../system/processes.js';
import { known } from '../../system/reading.js';
import { hasAgent } from '../life/states.js';
import type { LiveSessions } from '../parts.js';
import type { Session } from '../session.js';

export type Activity = NonNullable<ListedSession['reported']>['activity'];

export interface ActivityReport {
  activity: Activity;
  since: number;
}

export interface ActivityFacts {
  agentPid: number;
  agentStartedAt: number;
  /** The session's folder. */
  directory: string;
  /** What its hooks have said. */
  notes: Readonly<Record<string, string>>;
  /** When the agent last started a call, or a process that still runs. */
  lastStartAt: number;
  /** The paths of what the agent has open. */
  openFiles(): string[];
  /** Names a file that changes when the answer may have, whether or not it exists yet. */
  watch?(file: string): void;
}

export function reportedActivity(
  { engine, store }: LiveSessions,
  session: Session,
  watch?: ActivityFacts['watch'],
): ListedSession['reported'] {
  const { record, profile, calls, finished } = session;
  if (!profile.readActivity || !hasAgent(record.state)) return undefined;
  const { pid, start } = record.agent;
  const children = childrenIn(engine.census.latest.table, record.agent);
  const facts: ActivityFacts = {
    agentPid: pid,
    agentStartedAt: processes.startedAt(start),
    directory: store.ledger.directory(record.id),
    notes: record.notes,
    openFiles: () => known(engine.source.filesHeldBy?.(pid)) ?? [],
    watch,
    lastStartAt: Math.max(
      0,
      ...children.map((child) => processes.startedAt(child.start)),
      ...[...finished, ...calls.all.values()].map(({ startedAt }) => startedAt),
    ),
  };
  // The files are the agent's own, and whatever a new version puts in them must not cost the listing.
  return containFault(
    'reading what an agent is doing',
    () => {
      const report = profile.readActivity?.(facts);
      return report && { activity: report.activity, since: new Date(report.since).toISOString() };
    },
    record.id,
  );
}
