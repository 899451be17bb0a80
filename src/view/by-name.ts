// What a listing offers to `resolveName`.
import type { ListedSession, Listing } from '../base/protocol/messages/listing.js';
import { type Nameable, noSession, resolveName } from '../base/text/names.js';
import { currentDirectory } from '../system/paths.js';

export function nameablesIn({ sessions, kept, containers = [] }: Listing): Nameable[] {
  const calls = sessions.flatMap(({ calls, workspace }) => calls.map(({ id }) => ({ id, workspace })));
  return [
    ...sessions.map((session): Nameable => ({ ...session, kind: 'session' })),
    ...calls.map((call): Nameable => ({ ...call, kind: 'call' })),
    ...kept.map((entry): Nameable => ({ ...entry, kind: 'kept' })),
    ...containers.map((container): Nameable => ({ ...container, kind: 'container' })),
  ];
}

/** The one running session that a word means. */
export function requireSession(word: string, { sessions }: Listing): ListedSession {
  const directory = currentDirectory();
  const candidates = sessions.map((session) => ({ ...session, kind: 'session' as const }));
  const found = resolveName(word, candidates, { directory });
  if (!found) throw noSession(word, directory);
  return found;
}
