import type { Records } from '../../../src/base/store/record-folder.js';
import type { KeptRecord } from '../../../src/daemons/kept/record.js';
import { type Port, stepped } from './step.js';

export function modelKeptRecords(port: Port): Records<KeptRecord> {
  const { kept } = port.world.disk;
  return stepped<Records<KeptRecord>>(port, {
    save(record) {
      const { mark, stay, reason, process: first } = record;
      if (!kept.get(mark)?.includes(reason)) port.world.note(stay.kind, `${first.pid} ${reason}`);
      return !!kept.set(mark, JSON.stringify(record));
    },
    remove: (name) => void kept.delete(Number(name)),
    load: (has) => [...kept].flatMap(([mark, text]) => (has(String(mark)) ? [] : JSON.parse(text))),
  });
}
