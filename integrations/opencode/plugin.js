import { statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { joinBerth } from '../plugins/join.js';

const isFile = (path) => statSync(path, { throwIfNoEntry: false })?.isFile();
const isOurs = (shell) => /[\\/]integrations[\\/]opencode[\\/]shells[\\/]\w+$/.test(shell ?? '');

function find(shell) {
  if (!shell) return undefined;
  const paths = isAbsolute(shell) ? [shell] : (process.env.PATH ?? '').split(delimiter).map((dir) => join(dir, shell));
  return paths.find((path) => {
    try {
      return isFile(path);
    } catch {
      return false;
    }
  });
}

/** The shells that opencode itself would pick, for its terminal and for the model's commands. */
function chooseShells(configured) {
  const fallback = process.platform === 'darwin' ? '/bin/zsh' : (find('bash') ?? '/bin/sh');
  const terminal = find(configured || process.env.SHELL) ?? fallback;
  return { terminal, tool: /^(fish|nu)$/.test(basename(terminal)) ? fallback : terminal };
}

export const Berth = async ({ client }) => {
  const { wrapper, notices, refused } = await joinBerth('opencode');
  const shellEnv = {};
  const tell = () => {
    for (const message of notices.splice(0)) {
      // Writing to the terminal would tear the UI.
      if (process.stderr.isTTY && !process.argv.includes('run')) {
        client.tui.showToast({ body: { message, variant: 'warning' } }).catch(() => {});
      } else console.error(message);
    }
  };
  return {
    // It sees the config with every layer merged, so a project's `shell` is respected too.
    async config(config) {
      if (!wrapper || isOurs(config.shell) || process.platform === 'win32') return;
      const { terminal, tool } = chooseShells(config.shell);
      const name = basename(tool);
      if (/^(pwsh|powershell)$/.test(name)) {
        notices.push(
          "berth: opencode's shell is PowerShell, so the caps per call are off. Set `shell` to bash or zsh.",
        );
        return;
      }
      Object.assign(shellEnv, { BERTH_OPENCODE_SHELL: tool, BERTH_OPENCODE_TERMINAL: terminal });
      config.shell = join(dirname(wrapper), '../integrations/opencode/shells', /^(ba|z)sh$/.test(name) ? name : 'sh');
    },
    async 'shell.env'(_, { env }) {
      Object.assign(env, shellEnv);
    },
    async 'chat.message'() {
      tell();
    },
    async 'tool.execute.before'() {
      if (refused) throw new Error(`berth: ${refused}`);
    },
  };
};
