// What the record of every daemon has.
import * as v from 'valibot';
import { IdentitySchema } from '../base/protocol/messages/identity.js';
import type { Records } from '../base/store/record-folder.js';
import { HIGHEST_MARK, LOWEST_MARK } from '../engine/marks.js';
import type { ProcessSource } from '../system/source.js';

export const whole = v.pipe(v.number(), v.integer(), v.minValue(0));

export const DAEMON_FIELDS = {
  version: v.literal(1),
  /** The boot and pid namespace in which its pids mean something. */
  realm: v.string(),
  /** Names this one run: its record, its cgroup, and the tag that its processes inherit. */
  mark: v.pipe(whole, v.minValue(LOWEST_MARK), v.maxValue(HIGHEST_MARK)),
  /** Unique in its workspace. */
  name: v.string(),
  workspace: v.string(),
  /** The harmless words only. */
  command: v.string(),
  /** The process that stands for it in listings. */
  process: IdentitySchema,
  /** No process that started before this can be one of its own. */
  since: whole,
  startedAt: whole,
  /** Why it is in its state, in words. */
  reason: v.string(),
};

/** Loads the records of this realm that the caller lacks. After a reboot a record's processes are gone, and it goes too. */
export function loadOfRealm<Stored extends { mark: number; realm: string }>(
  records: Records<Stored>,
  source: ProcessSource,
  has: (mark: number) => boolean,
): Stored[] {
  const loaded = records.load((name) => has(Number(name)));
  for (const { realm, mark } of loaded) if (source.isOtherBoot(realm)) records.remove(String(mark));
  // In another pid namespace they may live on, out of sight.
  return loaded.filter(({ realm }) => realm === source.realm());
}
