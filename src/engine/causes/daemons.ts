// Why a broker, a kept process, a leftover that had stayed or a probe is stopped.
import { formatDuration } from '../../base/text/units.js';
import type { Usage } from '../../system/types.js';
import { describeDaemonCap } from './limits.js';
import type { Reasons } from './reasons.js';

export type DaemonCause =
  | { kind: 'tied-to-agent' | 'not-needed' | 'keep-expired' | 'workspace-ended' }
  | { kind: 'idle' | 'unused' | 'did-not-finish' | 'did-not-listen'; forMs: number }
  | { kind: 'broker-stop-requested' | 'last-holder-ended' | 'superseded' | 'left-by-probe' }
  | { kind: 'broker-cap'; resource: keyof Usage; limit: number };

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
};
