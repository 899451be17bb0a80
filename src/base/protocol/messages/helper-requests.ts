// What the helper sends when it is a launcher, a hook or a stand-in. Each answer is a text of fields.
import * as v from 'valibot';
import { isSessionId } from '../../../system/tag.js';
import { CapsSchema } from './session-requests.js';

const strings = v.array(v.string());
const pid = v.pipe(v.number(), v.integer(), v.minValue(1));

/** A command and where it was given. Each of `env` is NAME=VALUE, and `namespace` is the pid namespace, if any. */
export const CommandSchema = v.object({ argv: strings, env: strings, cwd: v.string(), namespace: v.string() });
export const HookSchema = v.object({ ...CommandSchema.entries, input: v.string() });

/** The flags of `berth run`. The helper carries them as JSON, and a launcher has none. */
export const RunFlagsSchema = v.object({
  flags: v.optional(v.partial(CapsSchema), {}),
  noEnv: v.optional(v.boolean(), false),
  noLinger: v.optional(v.boolean(), false),
  without: v.optional(strings, []),
  name: v.optional(v.pipe(v.string(), v.maxLength(64))),
});
export type RunFlags = v.InferOutput<typeof RunFlagsSchema>;

/** `launcher` and `time` tell one launch from every other. */
export const LaunchSchema = v.object({
  ...CommandSchema.entries,
  agent: v.string(),
  options: v.string(),
  launcher: pid,
  time: v.number(),
});
export type LaunchRequest = v.InferOutput<typeof LaunchSchema>;

/** `started` is the agent's pid. With `late`, the agent was started without the supervisor. */
export const StartedSchema = v.object({
  ...LaunchSchema.entries,
  session: v.pipe(v.string(), v.check(isSessionId)),
  started: v.number(),
  late: v.optional(v.boolean(), false),
});
