// A session with no launcher has nobody to print its closing line. The line waits here for its workspace's next session.
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { formatDuration } from '../../base/text/units.js';
import { attempt } from '../../system/errors.js';
import { ensureDirectory, readText, replaceFile } from '../../system/files.js';

const MOST_LINES = 64;
const MOST_IN_WORKSPACE = 3;
const LONGEST_LINE = 1000;

const UntoldSchema = v.array(v.object({ workspace: v.string(), line: v.string(), at: v.number() }));
type Untold = v.InferOutput<typeof UntoldSchema>;

function fileIn(state: string): string {
  return join(state, 'kept', 'closing-lines.json');
}

function read(state: string): Untold {
  const text = readText(fileIn(state));
  const parsed = v.safeParse(UntoldSchema, text && attempt(() => JSON.parse(text)));
  return parsed.success ? parsed.output : [];
}

function write(state: string, untold: Untold): void {
  const file = fileIn(state);
  attempt(() => {
    if (untold.length === 0) return rmSync(file, { force: true });
    ensureDirectory(dirname(file));
    replaceFile(file, JSON.stringify(untold));
  });
}

export function saveClosingLine(state: string, workspace: string, line: string): void {
  const untold = [...read(state), { workspace, line: line.slice(0, LONGEST_LINE), at: Date.now() }];
  const dropped = untold.filter((one) => one.workspace === workspace).slice(0, -MOST_IN_WORKSPACE);
  write(state, untold.filter((one) => !dropped.includes(one)).slice(-MOST_LINES));
}

/** The workspace's lines, as notices. Each is given out once. */
export function takeClosingLines(state: string, workspace: string): string[] {
  const untold = read(state);
  const due = untold.filter((one) => one.workspace === workspace);
  if (due.length > 0)
    write(
      state,
      untold.filter((one) => !due.includes(one)),
    );
  return due.map(({ line, at }) => `a session here ended ${formatDuration(Math.max(0, Date.now() - at))} ago: ${line}`);
}
