import type * as Crypto from 'node:crypto';
import { createRequire } from 'node:module';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { catching } from '../../../system/errors.js';
import { listIfPresent } from '../../../system/files.js';
import type { BrokerMessage, ClientMessage, ForeignKind } from './kind.js';

const SCRIPT = /^app-server-broker\.mjs$/;
const ENDPOINT = /^(?:unix|pipe):(.+)$/s;
const SHUTDOWN = 'broker/shutdown';
const STARTS_TURN = ['turn/start', 'review/start'];
const BUSY = -32001;

function recognise(argv: readonly string[]): ReturnType<ForeignKind['recognise']> {
  const [, script = '', verb] = argv;
  if (verb !== 'serve' || !SCRIPT.test(basename(script))) return undefined;
  const value = (flag: string): string => (argv.includes(flag) && argv[argv.indexOf(flag) + 1]) || '';
  const socket = ENDPOINT.exec(value('--endpoint'))?.[1];
  const directory = value('--cwd');
  return socket && isAbsolute(socket) && isAbsolute(directory) ? { socket, directory } : undefined;
}

/** Hooks get CLAUDE_PLUGIN_DATA and the agent has none, so the plugin's data directory is looked for too. */
function roots(env: Record<string, string | undefined>): string[] {
  const home = env.HOME || env.USERPROFILE;
  const config = env.CLAUDE_CONFIG_DIR || (home && join(home, '.claude'));
  const data = config ? join(config, 'plugins', 'data') : '';
  const installed = listIfPresent(data).filter((name) => name.startsWith('codex-'));
  const owned = [env.CLAUDE_PLUGIN_DATA ?? '', ...installed.map((name) => join(data, name))];
  const temporary = env.TMPDIR || env.TMP || env.TEMP || '/tmp';
  return [...owned.map((directory) => join(directory, 'state')), join(temporary, 'codex-companion')].filter(isAbsolute);
}

function notePath(root: string, workspace: string): string {
  // Loaded here, because it would cost every supervisor memory and most never meet this plugin.
  const { createHash } = createRequire(import.meta.url)('node:crypto') as typeof Crypto;
  const slug = basename(workspace)
    .replace(/[^\w.-]+/g, '-')
    .replace(/^-+|-+$/g, '');
  const hash = createHash('sha256').update(workspace).digest('hex').slice(0, 16);
  return join(root, `${slug || 'workspace'}-${hash}`, 'broker.json');
}

function readClientLine(line: string): ClientMessage | undefined {
  const { id, method, params } = catching(['SyntaxError'], () => JSON.parse(line)) ?? {};
  if (id === undefined) return undefined;
  if (method === SHUTDOWN) return { type: 'shutdown', reply: JSON.stringify({ id, result: {} }) };
  return STARTS_TURN.includes(method) ? { type: 'start-turn', request: id, thread: params?.threadId } : undefined;
}

function readBrokerLine(line: string): BrokerMessage | undefined {
  const { id, method, params, result, error } = catching(['SyntaxError'], () => JSON.parse(line)) ?? {};
  if (id !== undefined && method === undefined) {
    const busy = error?.code === BUSY;
    return { type: 'reply', request: id, busy, turn: result?.turn?.id, thread: result?.reviewThreadId };
  }
  if (method !== 'turn/started' && method !== 'turn/completed') return undefined;
  const turn = { thread: params?.threadId, id: params?.turn?.id };
  return { type: method === 'turn/started' ? 'turn-began' : 'turn-ended', turn };
}

function leftovers(socket: string): ReturnType<ForeignKind['leftovers']> {
  const directory = dirname(socket);
  if (!basename(directory).startsWith('cxc-')) return undefined;
  const log = join(directory, 'broker.log');
  return { files: [join(directory, 'broker.pid'), log], directory, log };
}

/** OpenAI's Codex plugin for Claude Code, as of its version 1.0.5. */
export const codexPlugin: ForeignKind = {
  name: 'codex-plugin-cc',
  spare: {
    label: "codex-plugin-cc's broker, which its workspace shares",
    name: SCRIPT,
    args: /^(?=.* serve ).*--endpoint /,
  },
  recognise,
  isJob: ([, script = '', verb = '']) => script.endsWith('companion.mjs') && verb.startsWith('task'),
  roots,
  notePath,
  readNote: (text) => ENDPOINT.exec(String(catching(['SyntaxError'], () => JSON.parse(text)?.endpoint)))?.[1],
  // The plugin's SessionEnd signals `pid` and deletes `pidFile`, `logFile` and `sessionDir`, if the note has them.
  writeNote: (address) =>
    `${JSON.stringify({ endpoint: `${address.startsWith('/') ? 'unix' : 'pipe'}:${address}` })}\n`,
  shutdown: JSON.stringify({ id: 1, method: SHUTDOWN, params: {} }),
  interrupt: ({ thread, id }) =>
    JSON.stringify({ id: 1, method: 'turn/interrupt', params: { threadId: thread, turnId: id } }),
  readClientLine,
  readBrokerLine,
  worker: 'codex app-server',
  leftovers,
};
