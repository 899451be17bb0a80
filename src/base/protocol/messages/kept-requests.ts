import * as v from 'valibot';
import { IdentitySchema } from './identity.js';

const short = v.pipe(v.string(), v.maxLength(4096));

/** The end of the workspace's last session, or a number of milliseconds from now. */
const UntilSchema = v.union([
  v.literal('workspace'),
  v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(10 * 365 * 24 * 3600_000)),
]);

const terms = { workspace: short, name: v.optional(short), until: v.optional(UntilSchema) };

/** `target` is a name, a pid, a call's id or `:PORT`. `workspace` is the caller's. */
export const KeptTargetSchema = v.object({ target: short, workspace: short });

export const KeepSchema = v.object({
  ...terms,
  target: short,
  /** Whether a name may be that of an entry in another workspace. */
  anywhere: v.optional(v.boolean(), true),
});
export type KeepRequest = v.InferOutput<typeof KeepSchema>;

/** All of the targets are kept, or none. */
export const KeepAllSchema = v.object({ workspace: short, until: terms.until, targets: v.array(short) });

const ReadinessSchema = v.object({ port: v.number(), timeoutMs: v.number() });
export type Readiness = v.InferOutput<typeof ReadinessSchema>;

/** All that it takes to start a kept command again. */
const RecipeSchema = v.object({
  argv: v.array(v.string()),
  cwd: v.string(),
  env: v.record(v.string(), v.optional(v.string())),
  until: terms.until,
  ready: v.optional(ReadinessSchema),
  /** Which of its three streams went to Berth's log. What was sent elsewhere must never come to be stored there. */
  logged: v.optional(v.array(v.boolean())),
});
export type Recipe = v.InferOutput<typeof RecipeSchema>;

/** `chosen` is the caller's own BERTH_PORT. */
export const PortRequestSchema = v.object({ workspace: short, chosen: v.optional(v.string()) });

/** `command` has the harmless words only. Without a `name`, the entry gets `defaultName` or a numbered form of it. */
export const ReserveSchema = v.object({
  ...terms,
  defaultName: short,
  command: short,
  recipe: v.optional(RecipeSchema),
});
export type ReserveRequest = v.InferOutput<typeof ReserveSchema>;

/** It is sent a second time, with `ended`, if the command ends while `berth keep` is still watching. */
export const KeptStartedSchema = v.object({
  mark: v.number(),
  process: IdentitySchema,
  ended: v.optional(v.boolean()),
});
export type KeptStartedRequest = v.InferOutput<typeof KeptStartedSchema>;

export type KeepTerms = Pick<KeepRequest, 'name' | 'until'>;
