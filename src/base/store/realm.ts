// A realm is a boot and a pid namespace, in that order. A stored pid means something only in its own realm.
import type { Records } from './record-folder.js';

/** A realm begins with its boot's id. Those of macOS have the word `darwin` ahead of that. */
function bootOf(realm: string): string | undefined {
  return realm.replace(/^darwin /, '').split(' ')[0];
}

/**
 * After a reboot a record's processes are gone. In another pid namespace they may live on, out of sight. A boot's id that
 * could not be read proves nothing.
 */
export function isOfEarlierBoot(recorded: string, current: string): boolean {
  const [then, now] = [bootOf(recorded), bootOf(current)];
  return !!then && !!now && then !== now;
}

/** Loads the records of this realm that the caller lacks, and removes those of an earlier boot. */
export function loadOfRealm<Stored extends { mark: number; realm: string }>(
  records: Records<Stored>,
  realm: string,
  has: (mark: number) => boolean,
): Stored[] {
  const loaded = records.load((name) => has(Number(name)));
  for (const record of loaded) if (isOfEarlierBoot(record.realm, realm)) records.remove(String(record.mark));
  return loaded.filter((record) => record.realm === realm);
}
