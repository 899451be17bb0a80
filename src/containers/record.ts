import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { attempt } from '../system/errors.js';
import { ensureDirectory, listIfPresent, readText, replaceFile } from '../system/files.js';
import { shortHash } from '../system/hash.js';
import { type Address, AddressSchema } from './address.js';
import { ComposeRunSchema } from './compose.js';

/** A file that nothing could make sense of for this long is removed. */
const UNREADABLE_MS = 7 * 24 * 3600_000;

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

export function recordName(session: string, address: Address): string {
  return `${session}-${shortHash(JSON.stringify(address))}.json`;
}

/** The folder that holds the records, and the notes that have yet to go into one. */
export class ContainerFolder {
  readonly path: string;

  constructor(state: string) {
    this.path = join(state, 'containers');
  }

  create(): void {
    attempt(() => ensureDirectory(this.path));
  }

  names(): string[] {
    return listIfPresent(this.path);
  }

  /** False if the disk refused. */
  save(record: ContainerRecord): boolean {
    const file = join(this.path, recordName(record.session, record.address));
    return !!attempt(() => replaceFile(file, JSON.stringify(record)) ?? true);
  }

  /** Nothing if the record is corrupt or from a newer Berth. Its containers are then left alone. */
  load(name: string): ContainerRecord | undefined {
    const json = attempt(() => JSON.parse(readText(join(this.path, name)) ?? ''));
    const parsed = v.safeParse(ContainerRecordSchema, json);
    if (parsed.success && recordName(parsed.output.session, parsed.output.address) === name) return parsed.output;
    this.removeIfOld(name);
    return undefined;
  }

  remove(name: string): void {
    attempt(() => rmSync(join(this.path, name), { force: true }));
  }

  removeIfOld(name: string): void {
    const changedAt = attempt(() => statSync(join(this.path, name)).mtimeMs);
    if (changedAt !== undefined && Date.now() - changedAt > UNREADABLE_MS) this.remove(name);
  }
}
