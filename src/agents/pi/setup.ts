import { join } from 'node:path';
import type { SetupDescription, SetupTarget } from '../../setup/description.js';
import { needingSh } from '../launcher-only.js';
import { pluginFiles } from '../plugin-setup.js';

export const piSetup: SetupTarget = needingSh({
  name: 'pi',
  setup(context): SetupDescription {
    const home =
      context.env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, () => context.home) || join(context.home, '.pi', 'agent');
    return {
      files: pluginFiles('pi', 'extension.js', join(home, 'extensions', 'berth.js'), context),
      launcher: { without: "pi itself can miss keys that only your shell's rc file exports" },
      signs: [home],
    };
  },
});
