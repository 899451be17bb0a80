import type { CallFiles } from '../../../src/sessions/calls/files.js';
import type { SessionHooks } from '../../../src/sessions/hooks.js';
import type { Ledger } from '../../../src/sessions/ledger.js';
import type { Session } from '../../../src/sessions/session.js';
import { checkRecordRemoval } from '../invariants/records.js';
import { REALM } from './source.js';
import { type Port, stepped } from './step.js';

function modelCallFiles(port: Port, session: string): CallFiles {
  const { disk, machine } = port.world;
  const files = disk.callFilesOf(session);
  return stepped<CallFiles>(port, {
    list: () => [...files.keys()],
    read: (call) => files.get(call)?.text,
    times: (call) => files.get(call),
    append: (call, line) => disk.appendToCall(session, call, line, machine.now),
    remove: (call) => void files.delete(call),
    appendNotice() {},
    watch: () => undefined,
  });
}

export function modelLedger(port: Port): Ledger {
  const { world } = port;
  const { records } = world.disk;
  return {
    realm: REALM,
    directory: (id) => id,
    callFiles: (id) => modelCallFiles(port, id),
    ...stepped<Pick<Ledger, 'notedAgent' | 'save' | 'remove' | 'load'>>(port, {
      notedAgent: (id) => world.disk.notedAgents.get(id),
      save: (record) => !!records.set(record.id, JSON.stringify(record)),
      remove(id) {
        world.note('remove record', id);
        checkRecordRemoval(world, id);
        records.delete(id);
      },
      load: (has) => [...records].flatMap(([id, text]) => (has(id) ? [] : JSON.parse(text))),
    }),
  };
}

/** Stands for the files that wrappers read. Its release often fails at first, as that of a busy resource does. */
export function modelFiles(port: Port, onWrite: (session: Session) => void): SessionHooks {
  const { disk, random } = port.world;
  const { files } = disk.resources;
  return stepped<SessionHooks>(port, {
    onSessionSave(session) {
      files.add(session.record.id);
      onWrite(session);
    },
    releaseSession({ record }) {
      if (random.chance(0.7)) files.delete(record.id);
      return !files.has(record.id);
    },
  });
}
