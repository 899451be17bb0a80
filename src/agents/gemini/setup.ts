import { join } from 'node:path';
import type { SetupDescription, SetupTarget } from '../../setup/description.js';
import { needingSh } from '../launcher-only.js';
import { startHook } from '../start-hook.js';

export const geminiSetup: SetupTarget = needingSh({
  name: 'gemini',
  setup(context): SetupDescription {
    const settings = join(context.env.GEMINI_CLI_HOME || context.home, '.gemini', 'settings.json');
    return {
      ...startHook(settings, 'gemini', 10_000, context),
      launcher: {
        without: "Gemini CLI gets only clean-up and the tree's ceiling: no login environment, no caps per call",
      },
      signs: [settings],
    };
  },
});
