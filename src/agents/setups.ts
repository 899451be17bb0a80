import type { SetupTarget } from '../setup/description.js';
import { claudeSetup } from './claude/setup.js';
import { codexSetup } from './codex/setup.js';
import { geminiSetup } from './gemini/setup.js';
import { opencodeSetup } from './opencode/setup.js';
import { piSetup } from './pi/setup.js';

/** Apart from the adapters, so that a launch does not load them. */
export const SETUPS: SetupTarget[] = [
  { name: 'claude', setup: claudeSetup },
  codexSetup,
  opencodeSetup,
  piSetup,
  geminiSetup,
];
