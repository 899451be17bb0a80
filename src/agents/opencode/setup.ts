import { join } from 'node:path';
import type { SetupDescription, SetupTarget } from '../../setup/description.js';
import { needingSh } from '../launcher-only.js';
import { pluginFiles } from '../plugin-setup.js';

export const opencodeSetup: SetupTarget = needingSh({
  name: 'opencode',
  setup(context): SetupDescription {
    const home = join(context.env.XDG_CONFIG_HOME || join(context.home, '.config'), 'opencode');
    return {
      files: pluginFiles('opencode', 'plugin.js', join(home, 'plugins', 'berth.js'), context),
      launcher: { without: "opencode itself can miss keys that only your shell's rc file exports" },
      signs: [home],
    };
  },
});
