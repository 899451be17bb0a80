import type { Socket } from 'node:net';
import { readLines } from '../../../base/protocol/protocol.js';
import { readMark } from '../../../engine/marks.js';
import { sessionOf } from '../../../engine/owner.js';
import { processes } from '../../../system/processes.js';
import { type BrokerMessage, readBrokerLine, readClientLine, type Turn } from './codex-plugin.js';
import { readSessionEnded } from './relay-messages.js';

export const LONGEST_LINE: number = 128 * 1024 * 1024;
/** How long the broker has to name a turn whose client left just after asking for it. */
const TURN_ID_WAIT_MS = 10_000;

export interface ClientListener {
  /** The client sent a line that was meant for the broker. */
  spoke(): void;
  /** The reply is sent when this returns. */
  askedForShutdown(client: RelayClient): void;
  sessionEnded(session: string): void;
}

function sessionBehind(socket: Socket): string | undefined {
  const pid = processes.peerPid(socket);
  return pid === undefined ? undefined : sessionOf(readMark(processes, pid));
}

/** One connection through the relay, and the turns that were started on it. */
export class RelayClient {
  /** The Berth session of the process that connected, where that can be told. */
  readonly session: string | undefined;
  /** Turns that have not been seen to end, by id. */
  readonly turns: Map<string, Turn> = new Map();
  /** Its conversation is over, so its turns are to stop once it has disconnected. */
  unwanted = false;
  /** The thread of each request for a turn that has had no reply yet. */
  readonly #starting = new Map<unknown, string>();
  #left = false;

  constructor(
    private readonly socket: Socket,
    private readonly upstream: Socket,
    private readonly listener: ClientListener,
  ) {
    this.session = sessionBehind(socket);
    upstream.pipe(socket);
    upstream.on('drain', () => socket.resume()).on('close', () => socket.destroySoon());
    socket.on('error', () => socket.destroy());
    socket.on('end', () => this.#leave()).on('close', () => this.hangUp());
    readLines(socket, LONGEST_LINE, (line) => this.#fromClient(line));
    readLines(upstream, LONGEST_LINE, (line) => this.#fromBroker(readBrokerLine(line)));
  }

  /** Whether the broker still has this connection. */
  get connected(): boolean {
    return !this.upstream.destroyed;
  }

  /** To the client, this looks like the broker's shutdown. */
  hangUp(): void {
    this.upstream.unpipe(this.socket).resume();
    this.socket.destroySoon();
    this.#leave();
    if (this.#starting.size === 0) this.upstream.destroy();
  }

  #leave(): void {
    if (this.#left) return;
    this.#left = true;
    if (this.#starting.size === 0) this.upstream.end();
    else setTimeout(() => this.upstream.destroy(), TURN_ID_WAIT_MS);
  }

  #fromClient(line: string): void {
    const ended = readSessionEnded(line);
    const message = readClientLine(line);
    if (ended !== undefined) this.listener.sessionEnded(ended);
    else if (message?.type === 'shutdown') {
      this.upstream.unpipe(this.socket).destroy();
      this.listener.askedForShutdown(this);
      this.socket.end(`${message.reply}\n`);
    } else if (this.upstream.writable) {
      if (message) this.#starting.set(message.request, message.thread);
      if (!this.upstream.write(`${line}\n`)) this.socket.pause();
      this.listener.spoke();
    }
  }

  #fromBroker(message: BrokerMessage | undefined): void {
    if (message?.type === 'turn-began') this.turns.set(message.turn.id, message.turn);
    if (message?.type === 'turn-ended') this.turns.delete(message.turn.id);
    if (message?.type !== 'reply') return;
    const thread = this.#starting.get(message.request);
    if (!this.#starting.delete(message.request)) return;
    if (message.turn && thread) this.turns.set(message.turn, { thread: message.thread ?? thread, id: message.turn });
    if (this.#left && this.#starting.size === 0) this.upstream.end();
  }
}
