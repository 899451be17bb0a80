import { realpathSync } from 'node:fs';
import { basename } from 'node:path';
import { bestEffort, UNREACHABLE } from '../../system/errors.js';
import { bash } from './bash.js';
import { fish } from './fish.js';
import { nushell } from './nushell.js';
import { powershell } from './powershell.js';
import { sh } from './sh.js';
import type { Shell } from './shell.js';
import { tcsh } from './tcsh.js';
import { zsh } from './zsh.js';

const SHELLS = [bash, zsh, fish, sh, tcsh, nushell, powershell];

export function shellNamed(path: string): Shell | undefined {
  return SHELLS.find(({ names }) => names.test(basename(path)));
}

/** The name as given comes first, since bash and busybox behave as the name that they were started by. */
export function recogniseShell(program: string): Shell | undefined {
  return shellNamed(program) ?? bestEffort(UNREACHABLE, () => shellNamed(realpathSync(program)));
}
