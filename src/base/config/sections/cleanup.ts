import * as v from 'valibot';
import { duration, list, type Section } from '../setting.js';

const text = v.pipe(v.string(), v.nonEmpty());

export const SpareEntrySchema = v.union([text, v.strictObject({ name: text, args: v.optional(text) })]);
/** A program's name, in which `*` stands for anything, and optionally text that its command line must contain. */
export type SpareEntry = v.InferOutput<typeof SpareEntrySchema>;

export const CLEANUP_SETTINGS = {
  grace: duration(2000),
  linger: duration(10 * 60_000),
  finish: duration(5 * 60_000),
  spare: list(SpareEntrySchema, 'a list of names or tables, such as ["postgres", { name = "java", args = "my.jar" }]'),
} satisfies Section;
