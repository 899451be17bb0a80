// Shared by the plugins that run inside an agent's own process. `berth setup` copies it into each.
import { execFile } from 'node:child_process';
import { existsSync as exists, renameSync, writeFileSync } from 'node:fs';

const JOIN_TIMEOUT_MS = 20_000;
// The first prompt of a conversation waits for the note.
const NOTE_TIMEOUT_MS = 5000;

function askBerth([program, ...args], words, timeout) {
  return new Promise((resolve) => {
    // NODE_OPTIONS is meant for the user's programs, and may crash Berth's Node.
    const { NODE_OPTIONS, ...others } = process.env;
    const env = NODE_OPTIONS === undefined ? others : { ...others, BERTH_NODE_OPTIONS: NODE_OPTIONS };
    const options = { env, timeout, maxBuffer: 16 * 1024 * 1024 };
    execFile(program, [...args, 'hook', ...words], options, (_, stdout, stderr) => {
      try {
        resolve(JSON.parse(stdout));
      } catch {
        const said = String(stderr)
          .trim()
          .split('\n')[0]
          .replace(/^berth: /, '');
        resolve({ notices: [said || 'no answer came, so this session is not supervised. Run `berth doctor`.'] });
      }
    }).stdin?.end();
  });
}

/** Gives a function that resolves to the note for a conversation's model. It asks Berth once for each conversation. */
function noteReader(agent, command, session) {
  const notes = new Map();
  const ask = async (conversation) =>
    (await askBerth(command, [agent, 'note', session, conversation], NOTE_TIMEOUT_MS)).note;
  return (conversation) => {
    if (!notes.has(conversation))
      notes.set(
        conversation,
        ask(conversation).catch(() => undefined),
      );
    return notes.get(conversation);
  };
}

/** Gives a function that records whether the agent is `working`, `waiting` for the user or `idle`, for `berth ps`. */
function activityWriter(file) {
  let written;
  return (activity) => {
    if (activity === written) return;
    try {
      writeFileSync(`${file}.tmp`, `1 ${activity} ${Date.now()}\n`, { mode: 0o600 });
      renameSync(`${file}.tmp`, file);
      written = activity;
    } catch {
      // The session has no folder yet, or the disk is full. Neither is the agent's concern.
    }
  };
}

async function enter(agent, command) {
  const launched = process.env.BERTH_LAUNCHER === String(process.ppid);
  const reply = launched ? { joined: true } : await askBerth(command, [agent, String(process.pid)], JOIN_TIMEOUT_MS);
  for (const name of reply.unset ?? []) delete process.env[name];
  Object.assign(process.env, reply.set);
  const usable = reply.joined && exists(process.env.BERTH_SHELL ?? '');
  const notices = (reply.notices ?? []).map((notice) => `berth: ${notice}`);
  return {
    joined: reply.joined,
    wrapper: usable ? process.env.BERTH_SHELL : undefined,
    notices,
    refused: reply.refused,
  };
}

/** A copy of the plugin from an earlier release may have joined first. Its result has a wrapper, but no `joined`. */
function addReporting(session, agent, command) {
  const { BERTH_SESSION: id, BERTH_STATE: state } = process.env;
  if ((session.joined || session.wrapper) && id && state) {
    session.noteFor ??= noteReader(agent, command, id);
    session.report ??= activityWriter(`${state}/sessions/${id}/activity`);
  }
  return session;
}

/**
 * Gives this process a session and the login environment, once, however many copies of the plugin are loaded.
 * Resolves to the call wrapper's path if there is one, lines for the user, and the reason if the agent was refused.
 * With a session it also has `noteFor` and `report`.
 */
export function joinBerth(agent, command = [process.env.BERTH_NODE ?? 'node', process.env.BERTH_ENTRY]) {
  const key = Symbol.for('berth.session');
  globalThis[key] ??= enter(agent, command).catch((error) => ({ notices: [`berth: ${error.message}`] }));
  return globalThis[key].then((session) => addReporting(session, agent, command));
}
