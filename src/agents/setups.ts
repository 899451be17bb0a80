import { HAS_SH } from '../platform/programs.js';
import type { SetupTarget } from '../setup/description.js';
import { claudeSetup, claudeSetupWithoutSh } from './claude/setup.js';
import { codexSetup } from './codex/setup.js';
import { geminiSetup } from './gemini/setup.js';
import { opencodeSetup } from './opencode/setup.js';
import { piSetup } from './pi/setup.js';

/** Without sh, the hooks and plugins of these can't run. */
function launcherOnly(target: SetupTarget): SetupTarget {
  const launcher = { without: 'it is not supervised' };
  return { ...target, setup: (context) => ({ launcher, signs: target.setup(context).signs }) };
}

/** Apart from the adapters, so that a launch does not load them. */
export const SETUPS: SetupTarget[] = [
  { name: 'claude', setup: HAS_SH ? claudeSetup : claudeSetupWithoutSh },
  ...[codexSetup, opencodeSetup, piSetup, geminiSetup].map((target) => (HAS_SH ? target : launcherOnly(target))),
];
