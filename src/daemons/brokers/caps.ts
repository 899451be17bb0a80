import { formatSize } from '../../base/text/units.js';
import { leastOf } from '../../engine/containment/breach.js';
import { setMark } from '../../engine/marks.js';
import type { Identity, Usage } from '../../system/types.js';
import { ownerOf } from './claims.js';
import { fail } from './failure.js';
import { isEnding } from './lifecycle.js';
import type { Pool } from './pool.js';
import type { BrokerRecord } from './record.js';

/** Marks processes as the broker's, and puts them under the kernel's caps where there are any. */
export function confine({ engine, containment }: Pool, record: BrokerRecord, members: readonly Identity[]): void {
  for (const member of members) {
    setMark(engine.source, member, ownerOf(record));
    engine.census.forget(member.pid);
  }
  record.grouped = containment.encloseDaemon(record, members);
}

function describeCap({ terms }: BrokerRecord, kind: keyof Usage): string {
  const cap = kind === 'memory' ? `memory cap of ${formatSize(terms.memory)}` : `task cap of ${terms.tasks}`;
  return `it reached its ${cap} (\`${kind}\` under [brokers] in the config)`;
}

/** Says which cap the kernel has enforced, if any. */
export function kernelBreach({ containment }: Pool, record: BrokerRecord): string | undefined {
  const kind = containment.capEnforcedOn(record);
  return kind && describeCap(record, kind);
}

/** Applies the caps to the last survey. Returns how much the machine's use could grow before one is passed. */
export function enforceCaps(pool: Pool): Usage {
  const serving = pool.live.filter(({ record }) => !isEnding(record.state));
  return leastOf(
    serving.map((broker) => {
      const { record, family } = broker;
      const { passed, headroom } = pool.containment.inspectDaemon(record, family);
      if (passed) fail(pool, broker, describeCap(record, passed), record.state === 'starting');
      return headroom;
    }),
  );
}
