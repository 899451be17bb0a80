import * as v from 'valibot';
import { isSessionId } from '../../../system/tag.js';
import { IdentitySchema } from './identity.js';

const short = v.pipe(v.string(), v.maxLength(4096));
const positive = v.pipe(v.number(), v.integer(), v.minValue(1));
const sessionId = v.pipe(v.string(), v.check(isSessionId));
const variables = v.record(v.string(), v.string());

export const CapsSchema = v.object({
  callMemory: positive,
  callTasks: positive,
  treeMemory: positive,
  treeTasks: positive,
});
export type Caps = v.InferOutput<typeof CapsSchema>;

/** Which agent starts where, and with what variables. */
export const PlaceSchema = v.object({ kind: short, cwd: short, workspace: short, env: variables });
export type Place = v.InferOutput<typeof PlaceSchema>;

const applying = {
  ...PlaceSchema.entries,
  id: v.optional(sessionId),
  realm: short,
  ownCgroups: v.optional(v.boolean(), false),
};
export const OpenSchema = v.object({
  ...applying,
  argv: v.array(v.string()),
  flags: v.partial(CapsSchema),
  noEnv: v.boolean(),
  noLinger: v.optional(v.boolean(), false),
  without: v.array(v.string()),
  name: v.optional(v.pipe(v.string(), v.maxLength(64))),
});
export const LateOpenSchema = v.object({ ...OpenSchema.entries, id: sessionId, agent: IdentitySchema });
export const JoinSchema = v.object({
  ...applying,
  pid: v.number(),
  /** For an agent that can't be made to refuse its own commands. */
  stopIfRefused: v.optional(v.boolean(), false),
  notes: v.optional(v.pipe(v.record(short, short), v.maxEntries(32)), {}),
});

export const EnvQuerySchema = v.object({
  env: variables,
  cwd: short,
  workspace: short,
  agent: v.optional(short),
  without: v.optional(v.array(short), []),
  /** For a refresh: the names for which the shell's value is to replace that of a running session's launch. */
  take: v.optional(v.array(v.pipe(short, v.regex(/^\w+$/))), []),
  /** Whether `env` is the caller's own environment, and not one that it has put together. */
  isOwn: v.optional(v.boolean(), false),
});
export type EnvQuery = v.InferOutput<typeof EnvQuerySchema>;
