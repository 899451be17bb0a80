import type { ProcessSource } from '../../system/source.js';
import { CgroupContainment } from './cgroup/containment.js';
import { acquireGroups } from './cgroup/delegate.js';
import { Containment } from './containment.js';
import { JobContainment } from './job/containment.js';

export interface ContainmentOptions {
  source: ProcessSource;
  /** The config's `supervisor.cgroup`. */
  cgroup: string;
  /** The name of the systemd scope to ask for. */
  scope: string;
  /** Called when the kernel has something to tell, so that a pass should follow soon. */
  onEvent(): void;
}

/** The best that this machine offers, and why it is no better. */
export async function chooseContainment(
  options: ContainmentOptions,
): Promise<{ containment: Containment; reason: string }> {
  const { source, onEvent } = options;
  const offer = source.kernelLimits;
  if (offer.kind === 'none') return { containment: new Containment(source), reason: offer.reason };
  if (offer.kind === 'jobs') {
    return { containment: new JobContainment(source, offer.jobObjects, onEvent), reason: offer.reason };
  }
  const { groups, reason } = await acquireGroups(options.cgroup, options.scope);
  return { containment: groups ? new CgroupContainment(source, groups, onEvent) : new Containment(source), reason };
}
