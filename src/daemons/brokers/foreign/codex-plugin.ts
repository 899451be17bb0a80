// All that Berth knows about OpenAI's Codex plugin for Claude Code, as of its version 1.0.5.
import type * as Crypto from 'node:crypto';
import { createRequire } from 'node:module';
import { basename, dirname, isAbsolute, join } from 'node:path';
import type { SpareRule } from '../../../engine/spare-list.js';
import { catching } from '../../../system/errors.js';
import { listIfPresent } from '../../../system/files.js';

const SCRIPT = /^app-server-broker\.mjs$/;
const ENDPOINT = /^(?:unix|pipe):(.+)$/s;
const SHUTDOWN = 'broker/shutdown';
const STARTS_TURN = ['turn/start', 'review/start'];
const BUSY = -32001;

/** Its broker's name in `berth broker ls`. */
export const PLUGIN_NAME = 'codex-plugin-cc';
/** The child that does the broker's work. It runs before the broker listens, and is never restarted. */
export const WORKER_NAME = 'codex app-server';
/** The line that makes the broker exit. */
export const SHUTDOWN_LINE: string = JSON.stringify({ id: 1, method: SHUTDOWN, params: {} });
/** Keeps the broker from ending with the session that started it. */
export const PLUGIN_BROKER: SpareRule = {
  label: "codex-plugin-cc's broker, which its workspace shares",
  name: SCRIPT,
  args: /^(?=.* serve ).*--endpoint /,
};

/** One piece of work that the broker carries on with whether or not its client stays connected. */
export interface Turn {
  thread: string;
  id: string;
}

/** A client's line, if it is one that the relay must know about. */
type ClientMessage = { type: 'shutdown'; reply: string } | { type: 'start-turn'; request: unknown; thread: string };

/** The broker's line, likewise. A reply names a thread only if the turn runs in another than the one asked for. */
export type BrokerMessage =
  | { type: 'reply'; request: unknown; busy: boolean; turn?: string; thread?: string }
  | { type: 'turn-began' | 'turn-ended'; turn: Turn };

/** Whether a command line is that of a background job, which the plugin itself ends with its session. */
export function isPluginJob([, script = '', verb = '']: readonly string[]): boolean {
  return script.endsWith('companion.mjs') && verb.startsWith('task');
}

/** Nothing unless the command line is the broker's. */
export function recogniseBroker(argv: readonly string[]): { socket: string; directory: string } | undefined {
  const [, script = '', verb] = argv;
  if (verb !== 'serve' || !SCRIPT.test(basename(script))) return undefined;
  const value = (flag: string): string => (argv.includes(flag) && argv[argv.indexOf(flag) + 1]) || '';
  const socket = ENDPOINT.exec(value('--endpoint'))?.[1];
  const directory = value('--cwd');
  return socket && isAbsolute(socket) && isAbsolute(directory) ? { socket, directory } : undefined;
}

/** Where the plugin may keep notes. Only hooks get CLAUDE_PLUGIN_DATA, so its data directory is looked for too. */
export function noteRoots(env: Record<string, string | undefined>): string[] {
  const home = env.HOME || env.USERPROFILE;
  const config = env.CLAUDE_CONFIG_DIR || (home && join(home, '.claude'));
  const data = config ? join(config, 'plugins', 'data') : '';
  const installed = listIfPresent(data).filter((name) => name.startsWith('codex-'));
  const owned = [env.CLAUDE_PLUGIN_DATA ?? '', ...installed.map((name) => join(data, name))];
  const temporary = env.TMPDIR || env.TMP || env.TEMP || '/tmp';
  return [...owned.map((directory) => join(directory, 'state')), join(temporary, 'codex-companion')].filter(isAbsolute);
}

/** The file in which it notes a workspace's broker, one directory below the root. */
export function notePath(root: string, workspace: string): string {
  // Loaded here, because it would cost every supervisor memory and most never meet this plugin.
  const { createHash } = createRequire(import.meta.url)('node:crypto') as typeof Crypto;
  const slug = basename(workspace)
    .replace(/[^\w.-]+/g, '-')
    .replace(/^-+|-+$/g, '');
  const hash = createHash('sha256').update(workspace).digest('hex').slice(0, 16);
  return join(root, `${slug || 'workspace'}-${hash}`, 'broker.json');
}

export function addressInNote(text: string): string | undefined {
  return ENDPOINT.exec(String(catching(['SyntaxError'], () => JSON.parse(text)?.endpoint)))?.[1];
}

/** The plugin's SessionEnd signals `pid` and deletes `pidFile`, `logFile` and `sessionDir`, so this note has none. */
export function noteFor(address: string): string {
  return `${JSON.stringify({ endpoint: `${address.startsWith('/') ? 'unix' : 'pipe'}:${address}` })}\n`;
}

/** The line that ends a turn, from any connection. */
export function interruptLine({ thread, id }: Turn): string {
  return JSON.stringify({ id: 1, method: 'turn/interrupt', params: { threadId: thread, turnId: id } });
}

export function readClientLine(line: string): ClientMessage | undefined {
  const { id, method, params } = catching(['SyntaxError'], () => JSON.parse(line)) ?? {};
  if (id === undefined) return undefined;
  if (method === SHUTDOWN) return { type: 'shutdown', reply: JSON.stringify({ id, result: {} }) };
  return STARTS_TURN.includes(method) ? { type: 'start-turn', request: id, thread: params?.threadId } : undefined;
}

export function readBrokerLine(line: string): BrokerMessage | undefined {
  const { id, method, params, result, error } = catching(['SyntaxError'], () => JSON.parse(line)) ?? {};
  if (id !== undefined && method === undefined) {
    const busy = error?.code === BUSY;
    return { type: 'reply', request: id, busy, turn: result?.turn?.id, thread: result?.reviewThreadId };
  }
  if (method !== 'turn/started' && method !== 'turn/completed') return undefined;
  const turn = { thread: params?.threadId, id: params?.turn?.id };
  return { type: method === 'turn/started' ? 'turn-began' : 'turn-ended', turn };
}

/** What a broker on this socket leaves behind. */
export function brokerFiles(socket: string): { directory: string; pidFile: string; log: string } | undefined {
  const directory = dirname(socket);
  if (!basename(directory).startsWith('cxc-')) return undefined;
  return { directory, pidFile: join(directory, 'broker.pid'), log: join(directory, 'broker.log') };
}
