import { containFault } from '../base/log/faults.js';
import { decodeBreach } from '../engine/containment/breach.js';
import { LEFT_FILES } from '../engine/containment/cgroup/left-files.js';
import { fieldLines } from '../system/helper-fields.js';
import type { Context, Handlers } from './service.js';

type Extended = Pick<Handlers, 'call.start' | 'call.end' | 'session.list'>;

/** Adds the disks' part to operations that other services answer. A fault in that part must not cost the answer. */
export function withDisks({ disks, engine, sessions }: Context, handlers: Extended): Extended {
  /** A field that goes on with the explanation of a memory cap. */
  function nameFiles(id: string, call: number, cap: string): string | undefined {
    // A pass makes room for the files under the ceilings, while the helper holds back the agent's next call.
    if (cap === LEFT_FILES) engine.passNow();
    const [session, breach] = [sessions.store.get(id), decodeBreach(cap)];
    if (!session || breach?.kind !== 'memory') return undefined;
    const text = disks.explainCap(session, call, breach);
    return text && `${fieldLines({ explanation: text })}\n`;
  }

  return {
    'call.start'(params, caller): ReturnType<Handlers['call.start']> {
      containFault('reading the free space', () =>
        disks.callStarted(`${params.session}.${params.call}`, Number(params.patience) > 0),
      );
      return handlers['call.start'](params, caller);
    },
    async 'call.end'(params, caller): Promise<string> {
      const answer = await handlers['call.end'](params, caller);
      const { session, call, cap } = params;
      return answer + (containFault('naming files in RAM', () => nameFiles(session, call, cap)) ?? '');
    },
    async 'session.list'(params, caller): Promise<Awaited<ReturnType<Handlers['session.list']>>> {
      const listing = await handlers['session.list'](params, caller);
      const filesInMemory = containFault('listing files in RAM', () => disks.filesInMemory()) ?? [];
      return filesInMemory.length > 0 ? { ...listing, filesInMemory } : listing;
    },
  };
}
