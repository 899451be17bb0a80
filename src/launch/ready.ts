// `berth keep --ready`: waits until a kept command's port accepts.
import type { ChildProcess } from 'node:child_process';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ask } from '../base/protocol/connect.js';
import type { KeptUnderName } from '../base/protocol/messages/kept.js';
import type { Readiness } from '../base/protocol/messages/kept-requests.js';
import { formatDuration } from '../base/text/units.js';
import { known } from '../system/reading.js';
import { listeningPorts } from '../system/sockets.js';
import { describeFailure } from './early-failure.js';

const POLL_MS = 100;
const CONNECT_MS = 1000;

function connects(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (accepted: boolean) => (): void => {
      socket.destroy();
      resolve(accepted);
    };
    const socket = connect({ host, port, timeout: CONNECT_MS }, finish(true));
    socket.on('error', finish(false)).on('timeout', finish(false));
  });
}

/** The kernel's table has a listener at any address, and a connection finds a port that is only forwarded. */
export async function accepts(port: number): Promise<boolean> {
  if (known(listeningPorts([], port))?.all.has(port)) return true;
  return (await Promise.all(['127.0.0.1', '::1'].map((host) => connects(host, port)))).includes(true);
}

/** A command such as `pg_ctl start` ends well and leaves the server behind. With no supervisor to ask, it may have. */
async function hasProcesses({ name, workspace }: KeptUnderName): Promise<boolean> {
  const listing = await ask('session.list', {}).catch(() => undefined);
  return listing?.kept.some((one) => one.name === name && one.workspace === workspace && one.pids.length > 0) ?? true;
}

/** Says what went wrong, in words that follow the command. Without `child`, the command was running already. */
export async function awaitReady(
  kept: KeptUnderName,
  { port, timeoutMs }: Readiness,
  child?: ChildProcess,
): Promise<{ problem: string; hasEnded: boolean } | undefined> {
  for (const deadline = performance.now() + timeoutMs; ; await sleep(POLL_MS)) {
    const isUp = await accepts(port);
    const isGone = !isUp && (!child || child.exitCode === 0) && !(await hasProcesses(kept));
    const end = (child && describeFailure(child)) ?? (isGone ? 'ended' : undefined);
    if (end) return { problem: `${end} before port ${port} accepted`, hasEnded: true };
    if (isUp) return undefined;
    if (performance.now() >= deadline)
      return { problem: `did not accept on port ${port} in ${formatDuration(timeoutMs)}`, hasEnded: false };
  }
}
