import { join } from 'node:path';
import { BerthError, catching } from '../system/errors.js';
import { readText } from '../system/files.js';
import { berthPaths } from '../system/paths.js';
import { processes } from '../system/processes.js';

/** What stands as process 1 in the sandboxes of Codex and Claude Code. */
const SANDBOX_INIT = /bwrap .*--die-with-parent|codex-linux-sandbox|apply-seccomp/s;

/** Whether this command has pids of its own, apart from its agent's. All that it starts then ends with it. */
function endsWithCommand(): boolean {
  const file = join(berthPaths().state, 'sessions', process.env.BERTH_SESSION ?? '', 'session.json');
  const realm: unknown = catching(['SyntaxError'], () => JSON.parse(readText(file) ?? '')?.realm);
  return realm ? realm !== processes.realm() : SANDBOX_INIT.test(processes.argv(1).join(' '));
}

/** Berth carries nothing out of a sandbox, so it can only say who else could. */
export function refuseInSandbox(): void {
  if (!endsWithCommand()) return;
  throw new BerthError(
    'sandboxed',
    'nothing was started or kept, because this command runs in a sandbox that ends all of its processes when it returns. ' +
      'Tell the user to run the same `berth keep` command in their own terminal, or ask them to approve running it outside the sandbox.',
  );
}
