import { statSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import { pathsIn } from '../../base/store/files.js';
import { isExecutable } from '../../system/executable.js';
import { findProgram } from '../../system/host.js';
import { realPath, workspaceOf } from '../../system/paths.js';
import type { Launch } from '../adapter.js';

/** Beside the native program, which npm puts in a package of its own, inside the launcher's or next to it. */
function bundled(program: string): string | undefined {
  const root = dirname(dirname(realPath(program)));
  const packages = [...pathsIn(join(root, 'node_modules', '@openai')), ...pathsIn(dirname(root))];
  const native = packages.filter((path) => /[\\/]codex(-\w+-\w+)?$/.test(path));
  return [root, ...native.flatMap((path) => pathsIn(join(path, 'vendor')))]
    .map((path) => join(path, 'codex-resources', 'bwrap'))
    .find(isExecutable);
}

/**
 * The bubblewrap that Codex would run, if the shim may run it. Codex passes over one that a sandboxed command could
 * have written, and the shim must not bring that one back.
 */
export function findBubblewrap({ argv: [program = ''], env, cwd }: Launch): string | undefined {
  const onPath = findProgram('bwrap', env.PATH ?? '');
  const owner = onPath && statSync(onPath).uid;
  if (owner && owner === process.getuid?.()) return undefined;
  const codex = program.includes(sep) ? resolve(cwd, program) : findProgram(program, env.PATH ?? '');
  const found = onPath ? realPath(onPath) : codex && bundled(codex);
  const writable = [workspaceOf(cwd), '/tmp', env.TMPDIR || '/tmp'].map((root) => join(realPath(root), sep));
  return writable.some((root) => found?.startsWith(root)) ? undefined : found;
}
