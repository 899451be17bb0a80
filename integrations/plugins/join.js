// Shared by the plugins that run inside an agent's own process. `berth setup` copies it into each.
import { execFile } from 'node:child_process';
import { existsSync as exists, renameSync, writeFileSync } from 'node:fs';

const JOIN_TIMEOUT_MS = 20_000;
// The first prompt of a conversation waits for the note.
const NOTE_TIMEOUT_MS = 5000;

function askBerth(hook, words, timeout) {
  return new Promise((resolve) => {
    execFile(hook, words, { timeout, maxBuffer: 16 * 1024 * 1024 }, (_, stdout, stderr) => {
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
function noteReader(hook, session) {
  const notes = new Map();
  const ask = async (conversation) => (await askBerth(hook, ['note', session, conversation], NOTE_TIMEOUT_MS)).note;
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

async function enter(hook) {
  const launched = process.env.BERTH_LAUNCHER === String(process.ppid);
  const reply = launched ? { joined: true } : await askBerth(hook, [String(process.pid)], JOIN_TIMEOUT_MS);
  for (const name of reply.unset ?? []) delete process.env[name];
  Object.assign(process.env, reply.set);
  const { BERTH_SESSION: id, BERTH_STATE: state, BERTH_SHELL: shell = '' } = process.env;
  return {
    wrapper: reply.joined && exists(`${shell}.berth`) ? shell : undefined,
    notices: (reply.notices ?? []).map((notice) => `berth: ${notice}`),
    refused: reply.refused,
    ...(reply.joined &&
      id && { noteFor: noteReader(hook, id), report: activityWriter(`${state}/sessions/${id}/activity`) }),
  };
}

/**
 * Gives this process a session and the login environment, once, however many copies of the plugin are loaded.
 * Resolves to the call wrapper's path if there is one, lines for the user, and the reason if the agent was refused.
 * With a session it also has `noteFor` and `report`. Where Berth's hook is missing, it does nothing and says nothing.
 */
export async function joinBerth(hook) {
  if (!exists(hook)) return { notices: [] };
  const key = Symbol.for('berth.session');
  globalThis[key] ??= enter(hook).catch((error) => ({ notices: [`berth: ${error.message}`] }));
  return globalThis[key];
}
