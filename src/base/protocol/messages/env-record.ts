import * as v from 'valibot';

/** What a session was given, by name only, so that it may be stored. */
export const EnvRecordSchema = v.object({
  version: v.literal(1),
  /** Random. It finds the supervisor's in-memory digests of the imported values. */
  id: v.string(),
  /** Names whose value came from Berth, in this session or in one that it is nested in. */
  imported: v.array(v.string()),
  /** Names that Berth may supply to a nested session: the imported ones, and those that were already up to date. */
  passed: v.array(v.string()),
});

export type EnvRecord = v.InferOutput<typeof EnvRecordSchema>;
