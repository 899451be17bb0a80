import { ask } from '../client/connect.js';

/** Stops a tree, a session or a call, and resolves when nothing of it is left. */
export function stop(id: string): Promise<{ id: string; stopped: { pid: number; name: string }[] }> {
  return ask('session.stop', { id }, { timeoutMs: 120_000 });
}

/** Lets a process and its children outlive their session. `session` is null if it had none. */
export function keep(pid: number): Promise<{ pid: number; session: string | null }> {
  return ask('process.keep', { pid });
}
