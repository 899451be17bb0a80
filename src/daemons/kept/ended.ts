// The kept processes that have died unasked. Each stays listed, and raises an alert, until it is stopped or started again.
import { join } from 'node:path';
import * as v from 'valibot';
import type { AlertCause, AlertSink } from '../../base/protocol/messages/alerts.js';
import { JsonFile } from '../../base/store/json-file.js';
import { shellQuote } from '../../system/printable.js';
import { whole } from '../record.js';
import type { HeldRecipe } from './recipes.js';
import { KeptRecordSchema } from './record.js';
import type { KeptEntry } from './store.js';

/** The oldest go first. */
const MOST_LISTED = 100;

/** It has no line of the output. Those are read from the command's own file for each listing. */
const EndedSchema = v.object({
  ...v.pick(KeptRecordSchema, ['name', 'workspace', 'session', 'command', 'startedAt', 'output']).entries,
  pid: whole,
  endedAt: whole,
  /** The status, or the name of the signal. Null if that is not known. */
  exit: v.nullable(v.union([v.number(), v.string()])),
  /** Set if a guard stopped it. */
  stoppedBecause: v.optional(v.string()),
});
export type Ended = v.InferOutput<typeof EndedSchema>;

type End = Pick<Ended, 'exit' | 'stoppedBecause'>;

const FileSchema = v.object({ version: v.literal(1), ended: v.array(EndedSchema) });
export type EndedFile = Pick<JsonFile<v.InferOutput<typeof FileSchema>>, 'read' | 'write'>;

export function endedFile(state: string): EndedFile {
  return new JsonFile(join(state, 'kept', 'ended.json'), FileSchema, { state });
}

/** The words follow the name. */
export function describeEnd({ exit, stoppedBecause }: End): string {
  if (stoppedBecause) return `was stopped, since ${stoppedBecause}`;
  if (exit === null) return 'ended by itself';
  return typeof exit === 'number' ? `ended by itself with status ${exit}` : `was ended by ${exit}`;
}

function alertFor(ended: Ended): AlertCause {
  const { name, workspace, endedAt, output } = ended;
  const word = shellQuote(name);
  return {
    kind: 'ended',
    key: `${workspace}\0${name}\0${endedAt}`,
    session: null,
    workspace,
    since: endedAt,
    message: `${name} ${describeEnd(ended)}`,
    remedy: `${output ? `See \`berth logs ${word}\`. ` : ''}Start it again, or clear it with \`berth stop ${word}\`.`,
  };
}

export class EndedList {
  /** So that `berth restart` can start one again. */
  readonly recipes: WeakMap<Ended, HeldRecipe> = new WeakMap();
  #ended: readonly Ended[];

  constructor(
    private readonly file: EndedFile,
    private readonly alerts: AlertSink,
  ) {
    this.#ended = file.read()?.ended ?? [];
  }

  get all(): readonly Ended[] {
    return this.#ended;
  }

  named(name: string, workspace: string): Ended | undefined {
    return this.#ended.find((one) => one.name === name && one.workspace === workspace);
  }

  add({ record, held }: Pick<KeptEntry, 'record' | 'held'>, end: End, endedAt: number): void {
    const { name, workspace, session, command, startedAt, output, process } = record;
    const others = this.#ended.filter((one) => one !== this.named(name, workspace));
    const ended = { name, workspace, session, command, startedAt, output, pid: process.pid, endedAt, ...end };
    if (held) this.recipes.set(ended, held);
    this.#ended = [...others, ended].slice(-MOST_LISTED);
    this.publish();
  }

  clear(name: string, workspace: string): void {
    const cleared = this.named(name, workspace);
    if (!cleared) return;
    this.#ended = this.#ended.filter((one) => one !== cleared);
    this.publish();
  }

  /** Writes the list, and states its alerts. */
  publish(): void {
    this.file.write(this.#ended.length > 0 ? { ended: [...this.#ended] } : undefined);
    this.alerts.replace('kept', this.#ended.map(alertFor));
  }
}
