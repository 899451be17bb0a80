// Why a broker, a kept process, a leftover that had stayed, a probe or a container is stopped.
import { formatDuration } from '../../base/text/units.js';
import type { Usage } from '../../system/types.js';
import { describeDaemonCap } from './limits.js';
import type { Reasons } from './reasons.js';

export type DaemonCause =
  | { kind: 'tied-to-agent' | 'not-needed' | 'keep-expired' | 'workspace-ended' }
  | { kind: 'idle' | 'unused' | 'did-not-finish' | 'did-not-listen'; forMs: number }
  | { kind: 'broker-stop-requested' | 'last-holder-ended' | 'superseded' | 'left-by-probe' }
  | { kind: 'broker-cap'; resource: keyof Usage; limit: number }
  /** `status` is a number, or the name of a signal. It is known only to the supervisor that started the broker. */
  | { kind: 'exited'; status?: number | string }
  | { kind: 'new-version'; version: string }
  | { kind: 'drain-timeout'; reason: string; forMs: number }
  | { kind: 'duplicate'; pid: number }
  | { kind: 'worker-ended'; name: string }
  | { kind: 'stopped-listening' | 'socket-gone' | 'conversation-ended' }
  | { kind: 'container-client-gone' | 'container-unneeded' };

function describeExit(status: number | string | undefined): string {
  if (status === undefined) return 'its process ended';
  return typeof status === 'number' ? `it exited with status ${status}` : `it was ended by ${status}`;
}

export const DAEMON_REASONS: Reasons<DaemonCause> = {
  'tied-to-agent': 'it was tied to its agent',
  'not-needed': 'its session had ended, and nobody needed it any more',
  'keep-expired': 'the time that it was kept for is over',
  'workspace-ended': "its workspace's last session ended",
  idle: ({ forMs }): string => `it was idle for ${formatDuration(forMs)}`,
  unused: ({ forMs }): string => `nobody needed it for ${formatDuration(forMs)}`,
  'did-not-finish': ({ forMs }): string => `it did not finish in ${formatDuration(forMs)} (\`cleanup.finish\`)`,
  'did-not-listen': ({ forMs }): string => `it did not listen within ${formatDuration(forMs)}`,
  'broker-stop-requested': 'the user ran `berth broker stop`',
  'last-holder-ended': 'its last holder ended',
  superseded: 'a newer run has taken its place',
  'left-by-probe': "it was left running after asking for the shell's environment",
  'broker-cap': ({ resource, limit }): string =>
    `${describeDaemonCap(resource, limit)} (\`${resource}\` under [brokers] in the config)`,
  exited: ({ status }): string => describeExit(status),
  'new-version': ({ version }): string => `version ${version} replaces it`,
  'drain-timeout': ({ reason, forMs }): string =>
    `${reason}, and a client was still connected after ${formatDuration(forMs)}`,
  duplicate: ({ pid }): string => `it duplicated pid ${pid}`,
  'worker-ended': ({ name }): string => `its ${name} has ended`,
  'stopped-listening': 'it no longer listens on its socket',
  'socket-gone': 'its socket has gone',
  'conversation-ended': 'a conversation has ended',
  'container-client-gone': 'its session has ended, and the client that it was attached to has gone',
  'container-unneeded': 'its session has ended, and nobody needs it',
};
