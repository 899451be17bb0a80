import { createHash, randomUUID } from 'node:crypto';
import type { EnvRecord } from '../../base/protocol/messages/env-record.js';
import { spellingKey } from '../../system/variables.js';
import { isPath } from '../names.js';
import { isSupplied, type Merged } from './merge.js';
import type { Policy } from './policy.js';

const MAX_REMEMBERED = 128;

function digest(name: string, value: string): string {
  return createHash('sha256')
    .update(`${spellingKey(name)}=${value}`)
    .digest('base64url')
    .slice(0, 16);
}

/** Tells a value that Berth gave a session from one that the session then set for a nested agent. */
export class Provenance {
  /** By record, the digest of each name with each value that it was given. */
  readonly #digests = new Map<string, Set<string>>();

  /** After a refresh, some of a session's processes still hold what its `earlier` record stands for. */
  record(merged: Merged[], policy: Policy, earlier?: EnvRecord): EnvRecord {
    const supplied = merged.filter(isSupplied);
    const current = merged.filter(({ name, rule }) => (rule === 'same' || isPath(name)) && !policy.refusal(name));
    const imported = [...new Set([...(earlier?.imported ?? []), ...supplied.map(({ name }) => name)])];
    const id = earlier?.id ?? randomUUID();
    const digests = earlier ? this.#digests.get(id) : new Set<string>();
    for (const { name, value = '' } of supplied) digests?.add(digest(name, value));
    if (digests) this.#digests.set(id, digests);
    for (const oldest of this.#digests.keys()) if (this.#digests.size > MAX_REMEMBERED) this.#digests.delete(oldest);
    const passed = [...supplied, ...current].map(({ name }) => name);
    return { version: 1, id, imported, passed: [...new Set(passed)] };
  }

  /** After a restart only the names are known, and any value under them counts as imported. */
  inheritedFrom(parent: EnvRecord | undefined): (name: string, value: string) => boolean {
    const names = new Set(parent?.imported.map(spellingKey));
    const digests = parent && this.#digests.get(parent.id);
    return (name, value) => names.has(spellingKey(name)) && (!digests || digests.has(digest(name, value)));
  }
}
