// Works out what `berth env refresh` changes for a session that is running.
import { existsSync } from 'node:fs';
import type { EnvRecord } from '../base/protocol/messages/env-record.js';
import type { RefreshedSession } from '../base/protocol/messages/env-report.js';
import type { Environments } from './environments.js';
import { isPath, matchesAny } from './names.js';
import { FNM_LINK } from './per-shell.js';
import type { Changes, EnvRequest, Variables } from './request.js';
import { changeStatements } from './statements.js';

/** An rc that starts an ssh-agent starts an empty one each time, while the session's has the user's keys. */
const SSH_AGENT = ['SSH_AUTH_SOCK', 'SSH_AGENT_PID'];

/** A session's variables when it started. They stay in memory. */
export interface StartingPoint {
  launch: Variables;
  /** With what Berth imported. */
  given: Variables;
  /** Imported names whose values were lost with an earlier supervisor. */
  unknown: string[];
}

export interface RenewalRequest extends Omit<EnvRequest, 'env'> {
  start: StartingPoint;
  earlier: EnvRecord | undefined;
  /** The agent keeps some variables from its commands, and a name that is added behind it would pass its filter. */
  isFiltered: boolean;
  pathCopies: readonly string[];
}

type Renewal = Pick<RefreshedSession, 'changed' | 'removed' | 'differing' | 'filtered'> & {
  statements: string;
  record: EnvRecord;
};

export function withChanges(env: Variables, { set, unset }: Changes): Variables {
  return Object.fromEntries(Object.entries({ ...env, ...set }).filter(([name]) => !unset.includes(name)));
}

/** What the same launch would get now. Nothing if the shell, direnv or mise failed, since values would then be lost. */
export async function renew(environments: Environments, request: RenewalRequest): Promise<Renewal | undefined> {
  const { start, settings, isFiltered } = request;
  const { given, unknown } = start;
  const env = { ...start.launch, ...(given[FNM_LINK] && { [FNM_LINK]: given[FNM_LINK] }) };
  const result = await environments.resolveAgain({ ...request, env });
  if (!result) return undefined;

  const now = withChanges(env, result);
  const staying = existsSync(given.SSH_AUTH_SOCK ?? '') ? SSH_AGENT : [];
  const names = [...new Set([...Object.keys(given), ...Object.keys(now), ...unknown])]
    .filter((name) => (now[name] !== given[name] || unknown.includes(name)) && !staying.includes(name))
    .sort();
  const isNew = (name: string): boolean => given[name] === undefined && !unknown.includes(name);
  const listed = [...settings.names, ...settings.required];
  const filtered = names.filter((name) => isFiltered && isNew(name) && !matchesAny(listed, name));
  const removed = names.filter((name) => now[name] === undefined && !isPath(name));
  const changed = names.filter((name) => now[name] !== undefined && !filtered.includes(name));
  const set = Object.fromEntries(changed.map((name) => [name, now[name] ?? '']));
  const statements = changeStatements({ set, unset: removed }, given, { unknown, pathCopies: request.pathCopies });
  const differing = result.differing.filter((name) => !staying.includes(name));
  return { statements, record: result.record, changed, removed, differing, filtered };
}
