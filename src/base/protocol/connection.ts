import type { Socket } from 'node:net';
import { BerthError } from '../../system/errors.js';
import { DEBUG_REQUESTED } from '../log/debug-request.js';
import { parseJson } from '../text/json.js';
import type { OperationName, Params, Result } from './operations.js';
import { PROTOCOL_VERSION, type Reply, type Request, readLines } from './protocol.js';

const MAX_REPLY_BYTES = 256 * 1024 * 1024;
export const DEFAULT_TIMEOUT_MS = 10_000;

/** An open line to the supervisor. It keeps the process alive only while a request waits. */
export class Connection {
  /** Resolves when the line closes: true if the supervisor left because it was asked to. */
  readonly closed: Promise<boolean>;
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #nextId = 1;

  constructor(private readonly socket: Socket) {
    let goodbye = false;
    socket.unref();
    socket.on('error', () => socket.destroy());
    readLines(socket, MAX_REPLY_BYTES, (line) => {
      const reply = parseJson<Reply>(line);
      goodbye ||= !!reply?.goodbye;
      if (reply?.id) this.#waiting.get(reply.id)?.(reply);
    });
    this.closed = new Promise((resolve) => {
      socket.on('close', () => {
        for (const settle of this.#waiting.values()) settle(DISCONNECTED);
        resolve(goodbye);
      });
    });
  }

  /** Rejects with a BerthError: the supervisor's own, `timeout` or `disconnected`. */
  request<Name extends OperationName>(
    op: Name,
    params: Params<Name>,
    timeoutMs: number = DEFAULT_TIMEOUT_MS,
  ): Promise<Result<Name>> {
    const request: Request = { v: PROTOCOL_VERSION, id: this.#nextId++, op, pid: process.pid, params };
    if (DEBUG_REQUESTED) request.debug = true;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => settle(TIMED_OUT), timeoutMs);
      const settle = ({ result, error }: Reply): void => {
        clearTimeout(timer);
        this.#waiting.delete(request.id);
        if (error) reject(new BerthError(error.code, error.message));
        else resolve(result as Result<Name>);
      };
      this.#waiting.set(request.id, settle);
      if (this.socket.destroyed) settle(DISCONNECTED);
      else this.socket.write(`${JSON.stringify(request)}\n`);
    });
  }

  close(): void {
    this.socket.destroy();
  }
}

const DISCONNECTED: Reply = { error: { code: 'disconnected', message: 'the supervisor went away. Try again.' } };
const TIMED_OUT: Reply = {
  error: { code: 'timeout', message: 'the supervisor does not answer. Run `berth daemon stop` to replace it.' },
};
