import { existsSync } from 'node:fs';
// The name from before pi's rename, which every version resolves.
import * as host from '@mariozechner/pi-coding-agent';
import { joinBerth } from '../plugins/join.js';

// The extension that holds the bash tool, if it is a copy of this one.
const HOLDER = Symbol.for('berth.pi.bash');

/** Registers pi's own bash tool again, with the wrapper in front of the user's shell. Returns why not, if it can't. */
function wrapBash(pi, cwd, wrapper) {
  const current = pi.getAllTools().find(({ name }) => name === 'bash');
  if (!current || (globalThis[HOLDER] && globalThis[HOLDER] === current.sourceInfo?.path)) return undefined;
  // Another extension's tool may be a sandbox or a remote shell.
  if (current.sourceInfo?.source !== 'builtin') return `${current.sourceInfo?.path} replaces pi's bash tool`;
  const settings = pi.getSettings ? host.SettingsManager.inMemory(pi.getSettings()) : host.SettingsManager.create(cwd);
  const { shell } = host.getShellConfig(settings.getShellPath());
  const own = { commandPrefix: settings.getShellCommandPrefix(), shellPath: settings.getShellPath() };
  const spawnHook = (call) => ({ ...call, env: { ...call.env, BERTH_REAL_SHELL: shell } });
  const plain = host.createBashToolDefinition(cwd, own);
  const wrapped = host.createBashToolDefinition(cwd, { ...own, shellPath: wrapper, spawnHook });
  // Registering a tool turns it on, and the user may have turned this one off.
  const active = pi.getActiveTools();
  pi.registerTool({ ...plain, execute: (...args) => (existsSync(wrapper) ? wrapped : plain).execute(...args) });
  pi.setActiveTools(active);
  globalThis[HOLDER] = pi.getAllTools().find(({ name }) => name === 'bash').sourceInfo?.path;
  return undefined;
}

export default async function berth(pi) {
  const session = await joinBerth('pi');
  if (session.refused) pi.on('tool_call', () => ({ block: true, reason: `berth: ${session.refused}` }));
  pi.on('session_start', (_, context) => {
    let obstacle;
    try {
      if (session.wrapper && process.platform !== 'win32') obstacle = wrapBash(pi, context.cwd, session.wrapper);
    } catch (error) {
      obstacle = `pi's bash tool could not be wrapped (${error.message})`;
    }
    if (obstacle && session.told !== obstacle) {
      session.told = obstacle;
      session.notices.push(
        `berth: ${obstacle}, so only the tree's ceiling covers its commands. Set it with --tree-memory.`,
      );
    }
    for (const notice of session.notices.splice(0)) {
      if (context.hasUI) context.ui.notify(notice, 'warning');
      else console.error(notice);
    }
  });
}
