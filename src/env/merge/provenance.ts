import { createHash, randomUUID } from 'node:crypto';
import type { EnvRecord } from '../../client/messages/env-record.js';
import { isPath, nameKey } from '../names.js';
import { isSupplied, type Merged } from './merge.js';
import type { Policy } from './policy.js';

const MAX_REMEMBERED = 128;

function digest(value: string): string {
  return createHash('sha256').update(value).digest('base64url').slice(0, 16);
}

/** Tells a value that Berth gave a session from one that the session then set for a nested agent. */
export class Provenance {
  readonly #digests = new Map<string, Map<string, string>>();

  record(merged: Merged[], policy: Policy): EnvRecord {
    const supplied = merged.filter(isSupplied);
    const current = merged.filter(({ name, rule }) => (rule === 'same' || isPath(name)) && !policy.refusal(name));
    const imported = supplied.map(({ name }) => name);
    const id = randomUUID();
    this.#digests.set(id, new Map(supplied.map(({ name, value = '' }) => [nameKey(name), digest(value)])));
    for (const oldest of this.#digests.keys()) if (this.#digests.size > MAX_REMEMBERED) this.#digests.delete(oldest);
    return { version: 1, id, imported, passed: [...new Set([...imported, ...current.map(({ name }) => name)])] };
  }

  /** After a restart only the names are known, and any value under them counts as imported. */
  inheritedFrom(parent: EnvRecord | undefined): (name: string, value: string) => boolean {
    const names = new Set(parent?.imported.map(nameKey));
    const digests = parent && this.#digests.get(parent.id);
    return (name, value) => names.has(nameKey(name)) && (!digests || digests.get(nameKey(name)) === digest(value));
  }
}
