import type { Settings } from '../../base/config/sections.js';
import type { CommandLine } from '../../base/log/commands/command-line.js';
import type { Caps } from '../../base/protocol/messages/session-requests.js';
import { multiplexersOf } from '../../engine/spare.js';
import type { Identity } from '../../system/types.js';
import { LEDGER_VERSION, type SessionRecord } from '../record.js';
import type { RecordView } from '../session.js';

export interface Applicant {
  /** `berth run` before it starts the agent, or an agent that is already running. */
  process: Identity;
  role: 'launcher' | 'agent';
  /** An id that the applicant chose, because its agent may have to start before the answer comes. */
  id?: string;
  /** The agent of a launcher that started it without waiting for the supervisor. */
  started?: Identity;
  /** The pid of the hook that asks on a running agent's behalf. */
  caller?: number;
  kind: string;
  name?: string;
  commandLine: CommandLine;
  cwd: string;
  workspace: string;
  env: Record<string, string>;
  imported?: SessionRecord['env'];
  flags: Partial<Caps>;
  noLinger?: boolean;
  /** It is past its tree's limits, and gets a session only in order to be stopped. */
  isRefused?: boolean;
  /** The agent manages cgroups of its own, which Berth must not fight. */
  ownCgroups: boolean;
  /** Of the config file that `settings` come from. */
  configStamp?: string;
  settings: Pick<Settings, 'limits' | 'cleanup'>;
}

/** What has been found out about an applicant. `above` is the record of the session that it is nested in. */
type Findings = Pick<SessionRecord, 'id' | 'realm' | 'parent' | 'command' | 'tagged'> & {
  now: number;
  above?: RecordView;
};

export function newRecord(applicant: Omit<Applicant, 'commandLine' | 'ownCgroups'>, findings: Findings): SessionRecord {
  const { process: first, role, kind, cwd, workspace } = applicant;
  const { id, realm, parent, command, tagged, now, above } = findings;
  const { limits, cleanup } = applicant.settings;
  const flags = { ...above?.flags, ...applicant.flags };
  return {
    version: LEDGER_VERSION,
    realm,
    id,
    tree: above?.tree ?? id,
    parent,
    state: role === 'launcher' ? 'starting' : 'running',
    changedAt: now,
    reason: '',
    kind,
    name: applicant.name,
    agent: first,
    launcher: role === 'launcher' ? first : null,
    starter: null,
    since: first.start,
    startedAt: now,
    command,
    cwd,
    workspace,
    caps: {
      callMemory: flags.callMemory ?? limits.call_memory,
      callTasks: flags.callTasks ?? limits.call_tasks,
      treeMemory: above?.caps.treeMemory ?? flags.treeMemory ?? limits.tree_memory,
      treeTasks: above?.caps.treeTasks ?? flags.treeTasks ?? limits.tree_tasks,
    },
    flags,
    ownFlags: Object.keys(applicant.flags),
    configStamp: applicant.configStamp,
    maxDepth: above?.maxDepth ?? limits.max_depth,
    maxAgents: above?.maxAgents ?? limits.max_agents,
    graceMs: cleanup.grace,
    lingerMs: cleanup.linger,
    finishMs: cleanup.finish,
    onRequest: false,
    noLinger: applicant.noLinger || above?.noLinger || undefined,
    tagged,
    grouped: false,
    gates: multiplexersOf(applicant.env),
    spare: cleanup.spare,
    kept: [],
    known: [],
    notes: {},
    env: applicant.imported,
  };
}
