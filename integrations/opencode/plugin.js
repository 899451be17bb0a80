import { statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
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

/** Follows opencode's events. Subagents are conversations too, and any one of them can be busy or asking. */
function activityFollower(report) {
  const busy = new Set();
  // The conversation of each open prompt, by the prompt's id.
  const prompts = new Map();
  return ({ type, properties: { sessionID, id, requestID, status } = {} }) => {
    if (/^(permission|question)\.asked$/.test(type)) prompts.set(id, sessionID);
    else if (/^(permission|question)\.(replied|rejected)$/.test(type)) prompts.delete(requestID);
    else if (type !== 'session.status') return;
    else if (status?.type !== 'idle') busy.add(sessionID);
    else {
      busy.delete(sessionID);
      // An interrupted turn drops its prompts without an answer.
      for (const [prompt, owner] of prompts) if (owner === sessionID) prompts.delete(prompt);
    }
    report(prompts.size > 0 ? 'waiting' : busy.size > 0 ? 'working' : 'idle');
  };
}

export const Berth = async ({ client }) => {
  const session = await joinBerth(fileURLToPath(new URL('berth-hook', import.meta.url)));
  const { wrapper, notices, refused, noteFor, report } = session;
  // opencode loads its plugins again for each project that it opens, and all of them share one session.
  if (report && !session.follow) {
    session.follow = activityFollower(report);
    report('idle');
  }
  const shellEnv = {};
  // A subagent shares the note of the conversation that started it.
  const roots = new Map();
  const rootOf = (conversation) => roots.get(conversation) ?? conversation;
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
    async event({ event }) {
      const { id, parentID } = (event.type === 'session.created' && event.properties?.info) || {};
      if (parentID) roots.set(id, rootOf(parentID));
      session.follow?.(event);
    },
    async 'experimental.chat.system.transform'({ sessionID }, { system }) {
      const note = sessionID && noteFor && (await noteFor(rootOf(sessionID)));
      if (!note || system.some((part) => part.includes(note))) return;
      // Some models refuse a second system message, so the note joins the last one.
      system.push([system.pop(), note].filter(Boolean).join('\n\n'));
    },
    async 'tool.execute.before'() {
      if (refused) throw new Error(`berth: ${refused}`);
    },
  };
};
