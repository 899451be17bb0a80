import { resolve } from 'node:path';
import { ask } from '../base/protocol/connect.js';
import type { EnvReport } from '../base/protocol/messages/env-report.js';
import type { EnvChanges } from '../base/protocol/messages/sessions.js';
import type { Params } from '../base/protocol/operations.js';
import { BerthError, errorCode, errorMessage } from '../system/errors.js';
import { currentDirectory, workspaceOf } from '../system/paths.js';
import { spellingKey } from '../system/variables.js';

/** The shell's own deadline, and time for a busy machine. */
const TIMEOUT_MS = 15_000;

/** A running session can have another shell or other settings than the caller, and then needs an answer of its own. */
const REFRESH_TIMEOUT_MS = 60_000;

export interface EnvironmentOptions {
  /** Whose policy to apply, such as `claude`. The default is that of the session this runs in, or else `generic`. */
  agent?: string | undefined;
  /** Where the agent will run. The default is the current directory. */
  cwd?: string | undefined;
  /** The environment to add to, which also gives SHELL and HOME. The default is `process.env`. Any other is always filled in. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Names to leave out. */
  without?: readonly string[] | undefined;
}

export interface RefreshOptions extends EnvironmentOptions {
  /** Names for which running sessions take the shell's value, even if their launch had another. */
  take?: readonly string[] | undefined;
}

export interface Environment<Variables = Record<string, string>> {
  /** The caller's own copy, ready for `spawn`. */
  env: Variables;
  /** What the user should be told, each a sentence with its remedy. */
  notices: string[];
}

function checkNames(option: string, names: unknown): void {
  if (
    names === undefined ||
    (Array.isArray(names) && names.every((name) => /^[^=]+$/.test(name) && typeof name === 'string'))
  )
    return;
  throw new BerthError('usage', `\`${option}\` is not a list of variable names. Pass one such as ['PATH'].`);
}

function queryOf({ agent, cwd, env = process.env, without }: EnvironmentOptions): Params<'env.get'> {
  checkNames('without', without);
  const directory = cwd === undefined ? currentDirectory() : resolve(cwd);
  const entries = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return {
    agent,
    without: without && [...without],
    cwd: directory,
    workspace: workspaceOf(directory),
    env: Object.fromEntries(entries),
    isOwn: env === process.env,
  };
}

/**
 * The environment that `berth run` would give an agent, or only the `names` of it. It rejects only for a wrong option:
 * when the shell or the supervisor fails, it gives the caller's environment and a notice.
 */
export function getEnvironment<const Name extends string>(
  options: EnvironmentOptions & { names: readonly Name[] },
): Promise<Environment<Partial<Record<Name, string>>>>;
export function getEnvironment(options?: EnvironmentOptions): Promise<Environment>;
export async function getEnvironment(
  options: EnvironmentOptions & { names?: readonly string[] } = {},
): Promise<Environment> {
  checkNames('names', options.names);
  const query = queryOf(options);
  const { set, unset, notices } = await ask('env.get', query, { timeoutMs: TIMEOUT_MS }).catch((error): EnvChanges => {
    if (['usage', 'invalid'].includes(errorCode(error) ?? '')) throw error;
    const notice = `the login environment is missing, because ${errorMessage(error)}`;
    return { set: {}, unset: query.without ?? [], notices: [notice] };
  });
  const removed = new Set(unset.map(spellingKey));
  const entries = Object.entries({ ...query.env, ...set }).filter(([name]) => !removed.has(spellingKey(name)));
  const named = options.names?.flatMap((wanted) =>
    entries.filter(([name]) => spellingKey(name) === spellingKey(wanted)).map(([, value]) => [wanted, value]),
  );
  return { env: Object.fromEntries(named ?? entries), notices };
}

async function askForReport(op: 'env.report' | 'env.refresh', options: RefreshOptions): Promise<EnvReport> {
  checkNames('take', options.take);
  const query = { ...queryOf(options), take: options.take && [...options.take] };
  return ask(op, query, { timeoutMs: op === 'env.refresh' ? REFRESH_TIMEOUT_MS : TIMEOUT_MS });
}

/** What `berth env --json` prints: where each name comes from, and no value. */
export async function explainEnvironment(options: EnvironmentOptions = {}): Promise<EnvReport> {
  return askForReport('env.report', options);
}

/**
 * Forgets every answer, asks the shell again, and gives the next call of each running session the result. The report's
 * `status` is `failed` if the shell did not answer.
 */
export async function refreshEnvironment(options: RefreshOptions = {}): Promise<EnvReport> {
  return askForReport('env.refresh', options);
}
