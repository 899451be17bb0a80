import { createServer, type Server, type Socket } from 'node:net';
import * as v from 'valibot';
import { logFault, nameFault } from '../base/log/faults.js';
import { trace, traceForClient } from '../base/log/trace.js';
import { MAX_REQUEST_BYTES, PROTOCOL_VERSION, type Reply, readLines } from '../base/protocol/protocol.js';
import { parseJson } from '../base/text/json.js';
import { BerthError } from '../system/errors.js';
import { listenPrivately } from '../system/local-sockets.js';
import { processes } from '../system/processes.js';
import { dispatch, isOperation } from './dispatch.js';
import type { Handlers } from './services/service.js';

const RequestSchema = v.object({
  v: v.number(),
  id: v.number(),
  op: v.string(),
  pid: v.number(),
  params: v.unknown(),
  debug: v.optional(v.boolean()),
  leaving: v.optional(v.boolean()),
});
/** A client that asks and never reads must not fill the supervisor's memory. */
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;

/** The supervisor's socket. */
export class Listener {
  readonly #sockets = new Set<Socket>();
  /** The clients that have BERTH_DEBUG set. */
  readonly #debugging = new WeakSet<Socket>();
  #server: Server | undefined;
  #reachable: (() => boolean) | undefined;
  #refusing = false;
  /** Requests that have no answer yet. */
  pending = 0;
  lastRequestAt: number = performance.now();

  constructor(
    private readonly path: string,
    private readonly handlers: Handlers,
  ) {}

  /** Only the lock's holder may call this, since it removes whatever socket is there. */
  async listen(): Promise<void> {
    this.#refusing = false;
    // Closing a server unlinks its path, so the old one must go before the new one is bound.
    this.#server?.close();
    this.#server = createServer((socket) => this.#serve(socket));
    this.#reachable = await listenPrivately(this.#server, this.path);
  }

  get reachable(): boolean {
    return !!this.#reachable?.();
  }

  /** Hangs up on every client, now and until the next `listen`. They try again, and find the next supervisor. */
  refuse(): void {
    this.#refusing = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  sayGoodbye(): void {
    for (const socket of this.#sockets) send(socket, { goodbye: true });
  }

  #serve(socket: Socket): void {
    if (this.#refusing) {
      socket.destroy();
      return;
    }
    this.#sockets.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => this.#sockets.delete(socket));
    readLines(socket, MAX_REQUEST_BYTES, async (line) => {
      this.pending++;
      try {
        send(socket, await this.#answer(line, socket));
      } catch (error) {
        // The client would otherwise wait for a reply that never comes.
        logFault('sending a reply', error);
        socket.destroy();
      } finally {
        this.pending--;
      }
    });
  }

  async #answer(line: string, socket: Socket): Promise<Reply> {
    const request = v.safeParse(RequestSchema, parseJson(line));
    if (!request.success)
      return { error: { code: 'invalid', message: 'that is not a request. Send one JSON object a line.' } };
    const { v: version, id, op, pid, params, debug, leaving } = request.output;
    if (debug && !this.#debugging.has(socket)) {
      this.#debugging.add(socket);
      socket.on('close', traceForClient());
    }
    if (version > PROTOCOL_VERSION || !isOperation(op)) {
      const message =
        'the running supervisor is older than this command. Run `berth daemon stop`; sessions carry on under the next one.';
      return { id, error: { code: 'unsupported', message } };
    }
    try {
      const caller = {
        pid: processes.peerPid(socket) ?? pid,
        connected: (): boolean => !socket.destroyed,
        send: (result: string): void => send(socket, { id, result }),
      };
      return { id, result: (await dispatch(this.handlers, op, params, caller)) ?? null };
    } catch (error) {
      if (error instanceof BerthError) {
        trace('turn down a request', { op, code: error.code });
        return { id, error: { code: error.code, message: error.message } };
      }
      logFault(`answering ${op}`, error);
      return {
        id,
        error: {
          code: 'internal',
          message: `the supervisor failed: ${nameFault(error)}. Run \`berth doctor\`, and see \`berth log\`.`,
        },
      };
    } finally {
      // Asking whether it runs must not keep it running.
      if (op !== 'daemon.status') this.lastRequestAt = performance.now();
      // A reply to a client that has gone fails, which costs a quick call more than the handling of its request.
      if (leaving) socket.destroy();
    }
  }
}

function send(socket: Socket, reply: Reply): void {
  if (socket.writableLength > MAX_UNREAD_BYTES) socket.destroy();
  if (socket.writable) socket.write(`${JSON.stringify(reply)}\n`);
}
