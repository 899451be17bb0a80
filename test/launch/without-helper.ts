import { rmSync } from 'node:fs';
import { copyPackage } from '../setup/machine.js';
import type { Box } from '../support/box.js';

/** Makes the box's `berth` a package that was installed from source with no compiler. */
export function installWithoutHelper(box: Box): void {
  const entry = copyPackage(box.path('../package'));
  rmSync(box.path('../package/dist/native'), { recursive: true });
  box.write('../bin/berth', `#!/bin/sh\nexec '${process.execPath}' '${entry}' "$@"\n`, 0o755);
}
