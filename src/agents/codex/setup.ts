import { join } from 'node:path';
import type { SetupDescription, SetupTarget } from '../../setup/description.js';
import { needingSh } from '../launcher-only.js';
import { startHook } from '../start-hook.js';
import { codexHome } from './prepare.js';

export const codexSetup: SetupTarget = needingSh({
  name: 'codex',
  setup(context): SetupDescription {
    const home = codexHome(context.env);
    return {
      // Codex's trust is in a hash of this entry, so any change to it has every user approve it again.
      ...startHook(join(home, 'hooks.json'), 'codex', 10, context),
      launcher: {
        without:
          "`codex exec` gets only clean-up and the tree's ceiling, and the terminal UI runs unsupervised in Codex's shared daemon",
      },
      notes: [
        'Codex skips a hook until you trust it. Start codex, type /hooks, and approve the SessionStart hook that ends in "codex/berth-hook".',
      ],
      signs: [home],
    };
  },
});
