import { createConnection, createServer, type Server, type Socket } from 'node:net';
import { readLines } from '../../../base/protocol/protocol.js';
import { reachOf, socketExists } from '../../../system/local-sockets.js';
import { isAlive } from '../../../system/processes.js';
import { UNKNOWN } from '../../../system/reading.js';
import { countClients } from '../../../system/sockets.js';
import type { Identity } from '../../../system/types.js';
import { interruptLine, readBrokerLine, SHUTDOWN_LINE, type Turn } from './codex-plugin.js';
import { type ClientListener, LONGEST_LINE, RelayClient } from './relay-client.js';
import { readShutdown, type Shutdown, writeShutdown } from './relay-messages.js';
import { WorkerWatch } from './worker.js';

export interface Route {
  address: string;
  /** The broker's own socket. */
  target: string;
  broker: Identity;
  shutdownFile: string;
}

const CHECK_MS = 500;
const REPLY_WAIT_MS = 5000;
/** The plugin tries the address and then connects again, and its task fails if the address goes in between. */
const RECONNECT_WAIT_MS = 1000;

/**
 * Passes the plugin's traffic to its broker. The plugin's shutdown request ends the turns of the session that sent it at
 * once, and the broker when nobody else is using it. The relay is a process of its own so that a turn carries on while
 * the supervisor is replaced or hangs, and it ends when the broker does.
 */
export class Relay implements ClientListener {
  /** Those that are connected, and those that have left a turn running. */
  readonly #clients = new Set<RelayClient>();
  readonly #worker: WorkerWatch;
  #server: Server | undefined;
  #openSockets = 0;
  #refused = false;
  #interrupting = false;
  #shutdown: Shutdown = 'unasked';
  #clientExpectedUntil = 0;

  constructor(private readonly route: Route) {
    this.#worker = new WorkerWatch(route.broker);
  }

  start(): void {
    this.#check();
    setInterval(() => this.#check(), CHECK_MS);
  }

  spoke(): void {
    this.#clientExpectedUntil = 0;
  }

  askedForShutdown(asker: RelayClient): void {
    this.#clientExpectedUntil = 0;
    for (const client of this.#clients) {
      if (client === asker) continue;
      const known = client.session !== undefined && asker.session !== undefined;
      if (known && client.session !== asker.session) continue;
      // A client whose session is unknown shows that it was the asker's by being killed, which the plugin does next.
      client.unwanted = true;
      if (known) client.hangUp();
    }
    if (this.#shutdown === 'unasked') this.#setShutdown('put-off');
    this.#check();
  }

  sessionEnded(session: string): void {
    for (const client of this.#clients) client.unwanted ||= client.session === session;
    this.#check();
  }

  #check(): void {
    if (this.#shutdown === 'unasked') this.#shutdown = readShutdown(this.route.shutdownFile);
    const gone = this.#refused || !isAlive(this.route.broker);
    if (!gone && this.#shutdown === 'put-off' && !this.#isInUse()) {
      this.#setShutdown('sent');
      void this.#ask(SHUTDOWN_LINE);
    }
    // The plugin takes an address that accepts for a broker that works.
    if (gone || this.#shutdown === 'sent') {
      this.#server?.close();
      if (gone && this.#openSockets === 0) process.exit(0);
      return;
    }
    if (!this.#server || !socketExists(this.route.address)) {
      this.#server?.close();
      this.#server = createServer({ allowHalfOpen: true }, (socket) => this.#serve(socket));
      this.#server.on('error', () => {}).listen(this.route.address);
    }
    void this.#interruptUnwanted();
  }

  /** Clients of a broker whose worker has died would wait for ever, so they put nothing off. */
  #isInUse(): boolean {
    if (this.#worker.check() !== 'running') return false;
    if (performance.now() < this.#clientExpectedUntil) return true;
    if ([...this.#clients].some((client) => client.connected)) return true;
    // The task that started the broker connected to it before there was a relay.
    const { target } = this.route;
    const counts = countClients([target]);
    return counts === UNKNOWN || !!counts.get(target);
  }

  #setShutdown(shutdown: Shutdown): void {
    this.#shutdown = shutdown;
    writeShutdown(this.route.shutdownFile, shutdown);
  }

  #serve(socket: Socket): void {
    const upstream = createConnection({ path: this.route.target });
    const client = new RelayClient(socket, upstream, this);
    this.#clients.add(client);
    this.#clientExpectedUntil = performance.now() + RECONNECT_WAIT_MS;
    this.#openSockets++;
    socket.on('close', () => this.#openSockets--);
    upstream.on('error', (error) => {
      this.#refused ||= reachOf(error) === 'closed';
    });
    upstream.on('close', () => {
      if (client.turns.size === 0) this.#clients.delete(client);
      this.#check();
    });
  }

  /** One at a time, since the broker serves one request at a time. What it is too busy for waits for the next check. */
  async #interruptUnwanted(): Promise<void> {
    if (this.#interrupting) return;
    this.#interrupting = true;
    for (const client of [...this.#clients].filter(({ unwanted, connected }) => unwanted && !connected)) {
      for (const turn of [...client.turns.values()]) if (await this.#interrupt(turn)) client.turns.delete(turn.id);
      if (client.turns.size === 0) this.#clients.delete(client);
    }
    this.#interrupting = false;
  }

  async #interrupt(turn: Turn): Promise<boolean> {
    return (await this.#ask(interruptLine(turn))) !== 'busy';
  }

  /** Sends the broker a request on a new connection. Notifications may come before the reply. */
  #ask(request: string): Promise<'answered' | 'busy' | 'unanswered'> {
    return new Promise((resolve) => {
      const socket = createConnection({ path: this.route.target }, () => socket.write(`${request}\n`));
      const deadline = setTimeout(() => socket.destroy(), REPLY_WAIT_MS);
      socket.on('error', () => socket.destroy());
      socket.on('close', () => {
        clearTimeout(deadline);
        resolve('unanswered');
      });
      readLines(socket, LONGEST_LINE, (line) => {
        const message = readBrokerLine(line);
        if (message?.type !== 'reply') return;
        resolve(message.busy ? 'busy' : 'answered');
        socket.destroy();
      });
    });
  }
}
