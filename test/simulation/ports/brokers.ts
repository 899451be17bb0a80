import { claimOf } from '../../../src/daemons/brokers/broker.js';
import type { StopAction } from '../../../src/engine/enforcer.js';
import type { Engine, Participant } from '../../../src/engine/engine.js';
import { SPARE_LIST } from '../../../src/engine/spare-list.js';
import { isAlive } from '../../../src/system/processes.js';
import type { Identity } from '../../../src/system/types.js';
import { GRACE_MS } from '../model/world.js';
import type { Port } from './step.js';

const ownerOf = ({ mark }) => ({ kind: 'broker', mark }) as const;

/** The real pool waits on sockets, so this stands in for its life cycle. The claims and the stops are the real ones. */
export function modelBrokers({ world, step }: Port, { source }: Engine): Participant {
  const { brokers } = world.disk;
  const families = new Map<number, readonly Identity[]>();
  return {
    claims: () => [...brokers.values()].map((record) => claimOf(record, families.get(record.mark) ?? [], SPARE_LIST)),
    remember({ judgement }) {
      for (const record of brokers.values()) families.set(record.mark, judgement.familyOf(ownerOf(record)));
    },
    decide() {
      const ending = [...brokers.values()].filter((record) => record.stopping || !isAlive(record.process, source));
      const stops = ending.map((record): StopAction => {
        const onStopped = () => {
          step();
          brokers.delete(record.mark);
        };
        const target = { owner: ownerOf(record), graceMs: GRACE_MS, log() {}, onStopped };
        return { do: 'stop', target, cause: { kind: 'last-holder-ended' } };
      });
      return { stops };
    },
  };
}
