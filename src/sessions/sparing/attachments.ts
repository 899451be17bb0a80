// A process whose input and output both lead to something spared is a part of it, as an ssh master's proxy is. Ancestry
// does not show this, because the master goes into the background and leaves its proxy behind.

import type { Survey } from '../../engine/census.js';
import { rulesFor } from '../../engine/own-programs.js';
import { matchSpare } from '../../engine/spare.js';
import { oldestFirst, type ProcessInfo } from '../../engine/table.js';
import { identityKey } from '../../system/processes.js';
import { UNKNOWN } from '../../system/reading.js';
import type { ProcessSource } from '../../system/source.js';
import type { Channel } from '../../system/types.js';
import type { Session } from '../session.js';
import type { Release } from './decide.js';

interface Host {
  process: ProcessInfo;
  label: string;
}

/** What has been looked at for each session, since every look reads all the descriptors of its processes. */
interface Examined {
  /** A process's argv array is replaced whenever it is read again. */
  readings: WeakSet<readonly string[]>;
  hosts: Set<string>;
}

const examined = new WeakMap<Session, Examined>();

const possibleHosts = new WeakMap<Survey, ProcessInfo[]>();

/** The processes that are spared or no session's. They are picked out once for all the sessions. */
function possibleHostsIn(survey: Survey): ProcessInfo[] {
  const mayHost = ({ pid }: ProcessInfo): boolean =>
    (survey.judgement.verdicts.get(pid)?.role ?? 'spared') === 'spared';
  const found = possibleHosts.get(survey) ?? [...survey.table.values()].filter(mayHost);
  possibleHosts.set(survey, found);
  return found;
}

/** Spared processes that are new since the last look. One need not be the session's: a new title can wipe its marker. */
function newHosts(session: Session, survey: Survey): Host[] {
  const { record, rules } = session;
  const seen = examined.get(session) ?? { readings: new WeakSet(), hosts: new Set() };
  examined.set(session, seen);
  const hosts: Host[] = [];
  for (const one of possibleHostsIn(survey)) {
    // What is older than the session may be the editor that runs the agent, and holds the far end of all that inherits from it.
    if (one.start < record.since || seen.readings.has(one.argv)) continue;
    seen.readings.add(one.argv);
    if (seen.hosts.has(identityKey(one))) continue;
    const label = matchSpare(one, rulesFor(one, { rules, workspace: record.workspace }))?.label;
    if (!label) continue;
    seen.hosts.add(identityKey(one));
    hosts.push({ process: one, label });
  }
  return hosts;
}

/** The output may be at any descriptor, since `ssh -W` moves it away from the standard one. */
function isAttached(own: readonly Channel[], hosts: readonly Channel[]): boolean {
  const held = new Set(hosts.map(({ end }) => end));
  // A host that holds the near end too has only inherited it, or was lent it as a master is by its clients.
  const lines = own.filter(({ end, farEnd }) => held.has(farEnd ?? '') && !held.has(end));
  const input = lines.find(({ fd }) => fd === 0);
  return !!input && (input.kind === 'socket' || lines.some(({ kind, end }) => kind === 'pipe' && end !== input.end));
}

/** The members that are part of something spared, each with all that it runs. */
export function findAttachments(source: ProcessSource, session: Session, survey: Survey): Release[] {
  const members = survey.judgement.membersOf(session.record.id).filter(({ relays }) => !relays);
  const hosts = members.length > 0 ? newHosts(session, survey) : [];
  if (hosts.length === 0) return [];
  const channels = source.channels?.([...hosts, ...members].map((one) => one.process.pid));
  if (channels === UNKNOWN) {
    // The next pass looks again.
    examined.delete(session);
    return [];
  }
  const channelsOf = (one: { process: ProcessInfo }): Channel[] => channels?.get(one.process.pid) ?? [];
  const releases = new Map<number, Release>();
  for (const member of members.sort((a, b) => oldestFirst(a.process, b.process))) {
    const { pid, ppid } = member.process;
    const host = hosts.find((one) => isAttached(channelsOf(member), channelsOf(one)));
    const why = host && `part of spared process ${host.process.pid} (${host.label})`;
    if (host || releases.has(ppid)) releases.set(pid, { process: member.process, why });
  }
  return [...releases.values()];
}
