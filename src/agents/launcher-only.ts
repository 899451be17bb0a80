import type { SetupTarget } from '../setup/description.js';
import { HAS_SH } from '../system/programs.js';

/** For an agent whose hook or plugin needs sh. Where there is none, setup installs only its launcher. */
export function needingSh(target: SetupTarget): SetupTarget {
  if (HAS_SH) return target;
  const launcher = { without: 'it is not supervised' };
  return { ...target, setup: (context) => ({ launcher, signs: target.setup(context).signs }) };
}
