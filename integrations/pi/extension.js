import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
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

function addNote(pi, noteFor) {
  const noteOf = (context) => noteFor(context.sessionManager.getSessionId());
  // Asking this early spares the first prompt the wait.
  pi.on('session_start', (_, context) => void noteOf(context));
  pi.on('before_agent_start', async (event, context) => {
    const note = await noteOf(context);
    if (!note || event.systemPrompt.includes(note)) return undefined;
    const { sections, forceSystemPrompt } = event.systemPromptOptions ?? {};
    // A returned prompt is final, and would void the sections that later extensions add. Older versions have none.
    if (!sections || forceSystemPrompt !== undefined) return { systemPrompt: `${event.systemPrompt}\n\n${note}` };
    sections.berth = note;
    return undefined;
  });
}

/** pi asks the user nothing by itself, but its extensions do. One can also run subagents, which load this file again. */
function reportActivity(pi, session) {
  session.running ??= new Set();
  session.asking ??= new Set();
  const { running, asking, report } = session;
  const on = (event, change) =>
    pi.on(event, () => {
      change?.();
      report(asking.size > 0 ? 'waiting' : running.size > 0 ? 'working' : 'idle');
    });
  on('session_start');
  on('agent_start', () => running.add(pi));
  on('agent_end', () => running.delete(pi));
  on('ui_prompt_start', () => asking.add(pi));
  on('ui_prompt_end', () => asking.delete(pi));
  on('session_shutdown', () => [running.delete(pi), asking.delete(pi)]);
}

export default async function berth(pi) {
  const session = await joinBerth(fileURLToPath(new URL('berth-hook', import.meta.url)));
  if (session.noteFor) addNote(pi, session.noteFor);
  if (session.report) reportActivity(pi, session);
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
