import { connect, pause, withSupervisor } from '../client/connect.js';
import type { Connection } from '../client/connection.js';
import type { Opened } from '../client/session-replies.js';
import { recordedSupervisor } from '../client/supervisor-record.js';
import { berthPaths } from '../platform/paths.js';
import type { Identity } from '../platform/types.js';
import type { Report } from '../sessions/session.js';
import { BerthError } from '../text/errors.js';

const ANSWER_MS = 5000;
/** The shell probe's deadline can be raised in the config, and the supervisor keeps it. */
const OPEN_MS = 130_000;
const FINISH_MS = 120_000;
const HEARTBEAT_MS = 250;
const RESTART_MS = 500;

/** Waits for a slow request for as long as the supervisor shows that it is not hung. */
async function whileAnswering<Result>(connection: Connection, request: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const hung = new Promise<never>((_, reject) => {
    timer = setInterval(() => {
      connection.request('daemon.status', {}, ANSWER_MS).catch(reject);
      if (!recordedSupervisor(berthPaths())?.stopped) return;
      reject(new BerthError('timeout', 'the supervisor is suspended. Run `berth daemon stop` to replace it.'));
    }, HEARTBEAT_MS);
  });
  return Promise.race([request, hung]).finally(() => clearInterval(timer));
}

/** A running session's line to the supervisor. If the supervisor crashes, this starts the next one. */
export class Link {
  #agent: Identity | undefined;
  #finishing = false;

  private constructor(
    private connection: Connection,
    readonly opened: Opened,
  ) {
    void this.#watch();
  }

  static open(params: object): Promise<Link> {
    return withSupervisor(async (connection) => {
      return new Link(
        connection,
        await whileAnswering(connection, connection.request<Opened>('session.open', params, OPEN_MS)),
      );
    });
  }

  started(agent: Identity): void {
    this.#agent = agent;
    this.#announce(this.connection);
  }

  /** Resolves when the clean-up is over. */
  async finish(): Promise<Report | null> {
    this.#finishing = true;
    const ask = (connection: Connection): Promise<Report | null> =>
      whileAnswering(
        connection,
        connection.request<Report | null>('session.finish', { id: this.opened.id }, FINISH_MS),
      );
    return ask(this.connection).catch((error: BerthError) => {
      if (error.code !== 'disconnected') throw error;
      return withSupervisor((connection) => {
        this.#announce(connection);
        return ask(connection);
      });
    });
  }

  #announce(connection: Connection): void {
    if (this.#agent) connection.request('session.started', { id: this.opened.id, agent: this.#agent }).catch(() => {});
  }

  async #watch(): Promise<void> {
    for (let failures = 0; !(await this.connection.closed); failures++) {
      // Spread out, so that fifty sessions do not each start one.
      await pause(Math.min(60_000, RESTART_MS * 2 ** failures) * (1 + 3 * Math.random()));
      if (this.#finishing) return;
      const connection = await connect().catch(() => undefined);
      if (!connection) continue;
      this.connection = connection;
      this.#announce(connection);
      const connectedAt = Date.now();
      await connection.closed;
      if (Date.now() - connectedAt > 5000) failures = -1;
    }
  }
}
