// A session with no launcher has nobody to print its closing line. The line waits here for its workspace's next session.
import { join } from 'node:path';
import * as v from 'valibot';
import { JsonFile } from '../../base/store/json-file.js';
import { formatDuration } from '../../base/text/units.js';

const MOST_LINES = 64;
const MOST_IN_WORKSPACE = 3;
const LONGEST_LINE = 1000;

const LinesSchema = v.array(v.object({ workspace: v.string(), line: v.string(), at: v.number() }));
const FileSchema = v.union([
  v.object({ version: v.literal(1), lines: LinesSchema }),
  // The file began as a bare list.
  v.pipe(
    LinesSchema,
    v.transform((lines) => ({ version: 1, lines })),
  ),
]);

function fileIn(state: string): JsonFile<v.InferOutput<typeof FileSchema>> {
  return new JsonFile(join(state, 'kept', 'closing-lines.json'), FileSchema, { state });
}

export function saveClosingLine(state: string, workspace: string, line: string): void {
  const file = fileIn(state);
  const lines = [...(file.read()?.lines ?? []), { workspace, line: line.slice(0, LONGEST_LINE), at: Date.now() }];
  const dropped = lines.filter((one) => one.workspace === workspace).slice(0, -MOST_IN_WORKSPACE);
  file.write({ lines: lines.filter((one) => !dropped.includes(one)).slice(-MOST_LINES) });
}

/** The workspace's lines, as notices. Each is given out once. */
export function takeClosingLines(state: string, workspace: string): string[] {
  const file = fileIn(state);
  const all = file.read()?.lines ?? [];
  const due = all.filter((one) => one.workspace === workspace);
  const lines = all.filter((one) => !due.includes(one));
  if (due.length > 0) file.write(lines.length > 0 ? { lines } : undefined);
  return due.map(({ line, at }) => `a session here ended ${formatDuration(Math.max(0, Date.now() - at))} ago: ${line}`);
}
