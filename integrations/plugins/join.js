// Shared by the plugins that run inside an agent's own process. `berth setup` copies it into each.
import { execFile } from 'node:child_process';
import { existsSync as exists } from 'node:fs';

const JOIN_TIMEOUT_MS = 20_000;

function askBerth(agent, [program, ...args]) {
  return new Promise((resolve) => {
    // NODE_OPTIONS is meant for the user's programs, and may crash Berth's Node.
    const { NODE_OPTIONS, ...others } = process.env;
    const env = NODE_OPTIONS === undefined ? others : { ...others, BERTH_NODE_OPTIONS: NODE_OPTIONS };
    const options = { env, timeout: JOIN_TIMEOUT_MS, maxBuffer: 16 * 1024 * 1024 };
    execFile(program, [...args, 'hook', agent, String(process.pid)], options, (_, stdout, stderr) => {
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

async function enter(agent, command) {
  const launched = process.env.BERTH_LAUNCHER === String(process.ppid);
  const reply = launched ? { joined: true } : await askBerth(agent, command);
  for (const name of reply.unset ?? []) delete process.env[name];
  Object.assign(process.env, reply.set);
  const usable = reply.joined && exists(process.env.BERTH_SHELL ?? '');
  const notices = (reply.notices ?? []).map((notice) => `berth: ${notice}`);
  return { wrapper: usable ? process.env.BERTH_SHELL : undefined, notices, refused: reply.refused };
}

/**
 * Gives this process a session and the login environment, once, however many copies of the plugin are loaded.
 * Resolves to the call wrapper's path if there is one, lines for the user, and the reason if the agent was refused.
 */
export function joinBerth(agent, command = [process.env.BERTH_NODE ?? 'node', process.env.BERTH_ENTRY]) {
  const key = Symbol.for('berth.session');
  globalThis[key] ??= enter(agent, command).catch((error) => ({ notices: [`berth: ${error.message}`] }));
  return globalThis[key];
}
