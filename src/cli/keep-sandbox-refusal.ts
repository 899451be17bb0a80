import { join } from 'node:path';
import { AGENTS } from '../agents/index.js';
import { readJson } from '../base/store/files.js';
import { BerthError } from '../system/errors.js';
import { berthPaths } from '../system/paths.js';
import { processes } from '../system/processes.js';

/** Whether this command has pids of its own, apart from its agent's. All that it starts then ends with it. */
function endsWithCommand(): boolean {
  const file = join(berthPaths().state, 'sessions', process.env.BERTH_SESSION ?? '', 'session.json');
  const realm = readJson<{ realm?: string }>(file)?.realm;
  if (realm) return realm !== processes.realm();
  const init = processes.argv(1).join(' ');
  return AGENTS.some(({ sandboxInit }) => sandboxInit?.test(init));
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
