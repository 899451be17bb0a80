import type { SetupTarget } from '../setup/description.js';
import { claudeSetup } from './claude/setup.js';

/** Apart from the adapters, so that a launch does not load them. */
export const SETUPS: SetupTarget[] = [{ name: 'claude', setup: claudeSetup }];
