// An old tmux server or an editor keeps the path of an ssh-agent long after that agent has gone.
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { createConnection } from 'node:net';
import { isAbsolute } from 'node:path';
import { errorCode } from '../../system/errors.js';
import type { Variables } from '../request.js';

/** Any other kind of file is somebody's choice, as in `SSH_AUTH_SOCK=/dev/null`. */
async function stateOf(path: string): Promise<'listening' | 'dead' | 'other'> {
  try {
    if (!isAbsolute(path) || !(await stat(path)).isSocket()) return 'other';
    const socket = createConnection(path);
    await once(socket, 'connect');
    socket.destroy();
    return 'listening';
  } catch (error) {
    // Connecting to a Unix socket never waits: a busy listener gives EAGAIN.
    if (errorCode(error) === 'EAGAIN') return 'listening';
    return ['ECONNREFUSED', 'ENOENT'].includes(errorCode(error) ?? '') ? 'dead' : 'other';
  }
}

/** The names under which the launch has a socket that is dead, and the shell one that works. */
export async function findDeadSockets(launch: Variables, shell: Map<string, string>): Promise<Set<string>> {
  const dead = new Set<string>();
  for (const [name, offered] of shell) {
    const own = launch[name];
    if (!own || own === offered || !/SOCK(ET)?(_|$)/.test(name)) continue;
    if ((await stateOf(own)) === 'dead' && (await stateOf(offered)) === 'listening') dead.add(name);
  }
  if (dead.has('SSH_AUTH_SOCK')) dead.add('SSH_AGENT_PID');
  return dead;
}
