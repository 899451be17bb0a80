import type { KeptRecord } from '../../../src/daemons/kept/record.js';
import type { Records } from '../../../src/engine/record-files.js';
import { REALM } from './source.js';
import { type Port, stepped } from './step.js';

export function modelKeptRecords(port: Port): Records<KeptRecord> {
  const { kept } = port.world.disk;
  return {
    realm: REALM,
    ...stepped<Omit<Records<KeptRecord>, 'realm'>>(port, {
      save(mark, text) {
        const { stay, reason, process: first } = JSON.parse(text);
        if (!kept.get(mark)?.includes(reason)) port.world.note(stay.kind, `${first.pid} ${reason}`);
        return !!kept.set(mark, text);
      },
      remove: (mark) => void kept.delete(mark),
      load: (has) => [...kept].flatMap(([mark, text]) => (has(mark) ? [] : JSON.parse(text))),
    }),
  };
}
