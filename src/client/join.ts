import { startAnchor } from '../platform/anchor.js';
import { currentDirectory, workspaceOf } from '../platform/paths.js';
import { processes } from '../platform/processes.js';
import { ownVariables } from '../platform/variables.js';
import { ask } from './connect.js';
import type { Joined } from './session-replies.js';

export interface JoinOptions {
  /** The adapter's name. */
  kind: string;
  /** The agent. It must be this process or one of its ancestors. */
  pid: number;
  /** Labels for the session, which its adapter reads back. Never a value from the environment. */
  notes?: Record<string, string>;
  ownCgroups?: boolean;
  timeoutMs?: number;
}

export function ownEnvironment(): Record<string, string> {
  return ownVariables();
}

/**
 * For hooks and plugins: gives the running agent a session, unless it has one. Rejects with the code `refused` if it
 * nests too deep. The operation `session.environment` then gets the login environment for it.
 */
export async function joinSession({ timeoutMs = 3000, ...params }: JoinOptions): Promise<Joined> {
  const anchor = startAnchor();
  const cwd = currentDirectory();
  const place = { realm: processes.realm(), cwd, workspace: workspaceOf(cwd), env: ownEnvironment() };
  let joined: Joined | undefined;
  try {
    joined = await ask<Joined>('session.join', { ...params, ...place }, { timeoutMs });
    return joined;
  } finally {
    anchor?.hold(joined?.anchors ?? []);
  }
}
