import * as v from 'valibot';
import { shortHash } from '../system/hash.js';
import { AddressSchema } from './address.js';
import { ComposeRunSchema } from './compose.js';

/** One session's use of one engine. The engine knows the containers, so the record only says how to find them. */
export const ContainerRecordSchema = v.object({
  version: v.literal(1),
  /** The boot and pid namespace in which its pids mean something. */
  realm: v.string(),
  session: v.string(),
  workspace: v.string(),
  address: AddressSchema,
  /** When the engine last answered, or the session last used it. */
  heardAt: v.number(),
  /** Whether the session has run Compose here at all, and each run that could create a container. */
  usesCompose: v.boolean(),
  composeRuns: v.array(ComposeRunSchema),
  /** The Compose services that had no container before the session made one. */
  ownServices: v.array(v.string()),
  /** Absent until the session is known to have ended. */
  end: v.optional(
    v.object({
      at: v.number(),
      /** Null unless detached containers are to be stopped. */
      lingerMs: v.nullable(v.number()),
      /** Whatever still runs is there to stay, so only a listing need ask the engine again. */
      isSettled: v.boolean(),
    }),
  ),
});
export type ContainerRecord = v.InferOutput<typeof ContainerRecordSchema>;
export type SessionEnd = NonNullable<ContainerRecord['end']>;

export function recordName({ session, address }: Pick<ContainerRecord, 'session' | 'address'>): string {
  return `${session}-${shortHash(JSON.stringify(address))}`;
}
