import type { RecordFolderOptions, Records } from '../../../src/base/store/record-folder.js';
import { type Port, stepped } from './step.js';

export function modelRecords(port: Port, { directory, nameOf }: RecordFolderOptions<never>): Records<never> {
  const { world } = port;
  const files = world.disk.folder(directory);
  return stepped<Records<never>>(port, {
    save(record) {
      const { stay, reason, process: first } = record;
      if (stay && !files.get(nameOf(record))?.includes(reason)) world.note(stay.kind, `${first.pid} ${reason}`);
      return !!files.set(nameOf(record), JSON.stringify(record));
    },
    remove: (name) => void files.delete(name),
    load: (has) => [...files].flatMap(([name, text]) => (has(name) ? [] : JSON.parse(text))),
  });
}
