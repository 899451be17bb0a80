import * as v from 'valibot';
import { BROKER_NAME } from './brokers.js';

const text = v.pipe(v.string(), v.excludes('\0'));
const milliseconds = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

export const EnsureRequestSchema = v.object({
  /** The same each time that one caller asks again. */
  id: v.pipe(v.string(), v.maxLength(40)),
  /** When the caller first asked. */
  since: milliseconds,
  name: v.pipe(v.string(), v.regex(BROKER_NAME)),
  workspace: text,
  cwd: text,
  command: v.pipe(v.array(text), v.minLength(1)),
  env: v.record(text, text),
  version: v.optional(text),
  idleMs: v.optional(milliseconds),
  timeoutMs: v.optional(milliseconds),
  shutdown: v.optional(text),
});
export type EnsureRequest = v.InferOutput<typeof EnsureRequestSchema>;

/** A broker by name or by pid, or else every orphan that has no client. */
export const BrokerSelectorSchema = v.object({
  name: v.optional(v.string()),
  workspace: v.optional(v.string()),
  pid: v.optional(v.number()),
  orphans: v.optional(v.boolean()),
});
export type BrokerSelector = v.InferOutput<typeof BrokerSelectorSchema>;
