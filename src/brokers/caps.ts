import { join } from 'node:path';
import type { Usage } from '../limits/breach.js';
import { forkRefusals, oomKills } from '../limits/cgroup/counters.js';
import { limitGroup, makeBranch, makeGroup, put, removeGroup } from '../limits/cgroup/files.js';
import { shareReader } from '../limits/confirm-memory.js';
import { findBreaches } from '../limits/watchdog.js';
import { processes } from '../platform/processes.js';
import { RELEASED } from '../platform/tag.js';
import type { Identity, Pulse } from '../platform/types.js';
import { formatSize } from '../text/units.js';
import type { Broker } from './broker.js';
import type { Pool } from './pool.js';
import type { BrokerRecord } from './record.js';

const MEASURE_MS = 10_000;

export function groupOf({ registry }: Pool, { name, mark }: BrokerRecord): string | undefined {
  return registry.groups && join(registry.groups.root, 'brokers', `broker-${name}-${mark}`);
}

/** Tags processes as the broker's, and puts them under the kernel's caps where there are any. */
export function confine(pool: Pool, record: BrokerRecord, members: readonly Identity[]): void {
  for (const member of members) processes.setTag(member, { session: RELEASED, call: record.mark });
  const { groups } = pool.registry;
  const group = groupOf(pool, record);
  if (!groups || !group || !makeBranch(join(groups.root, 'brokers'))) return;
  makeGroup(group);
  // Half a broker is of no use to its clients.
  put(group, 'memory.oom.group', 1);
  const moved = members.map((member) => groups.move(member, group));
  record.grouped = limitGroup(group, record.terms.memory, record.terms.tasks) && !!moved[0];
}

export function releaseGroup(pool: Pool, record: BrokerRecord): void {
  const group = groupOf(pool, record);
  if (group) removeGroup(group);
}

function describeCap({ terms }: BrokerRecord, kind: keyof Usage): string {
  const cap = kind === 'memory' ? `memory cap of ${formatSize(terms.memory)}` : `task cap of ${terms.tasks}`;
  return `it reached its ${cap} (\`${kind}\` under [brokers] in the config)`;
}

/** Which cap the kernel has enforced, if any. */
export function kernelBreach(pool: Pool, record: BrokerRecord): string | undefined {
  const group = record.grouped && groupOf(pool, record);
  if (group && oomKills(group) > 0) return describeCap(record, 'memory');
  return group && forkRefusals(group) > 0 ? describeCap(record, 'tasks') : undefined;
}

/** Whether the machine's use has grown by enough for this broker to have passed a cap. */
export function needsMeasuring({ measured }: Broker, pulse: Pulse | undefined): boolean {
  const floor = measured?.floor;
  if (!measured || !floor || !pulse || Date.now() - measured.at > MEASURE_MS) return true;
  return (['memory', 'tasks'] as const).some((kind) => {
    floor[kind] = Math.min(floor[kind], pulse[kind]);
    return pulse[kind] - floor[kind] > measured.headroom[kind];
  });
}

/** Applies the caps to the last survey, and says which one was passed. */
export function measure(broker: Broker, pulse: Pulse | undefined): string | undefined {
  const { terms } = broker.record;
  const unit = { tree: '', processes: broker.family, cap: terms, ceiling: terms };
  const { breaches, headroom } = findBreaches([unit], Number.POSITIVE_INFINITY, shareReader(processes));
  broker.measured = { at: Date.now(), floor: pulse && { ...pulse }, headroom };
  const breach = breaches.get(unit);
  return breach && describeCap(broker.record, breach.kind);
}
