import { join } from 'node:path';
import { connect, pause, withSupervisor } from '../client/connect.js';
import type { Connection } from '../client/connection.js';
import { reportSilence } from '../client/helper-process.js';
import type { Joined, Opened, Report } from '../client/messages/sessions.js';
import type { Params } from '../client/operations.js';
import { recordedSupervisor } from '../client/supervisor-record.js';
import { logFault } from '../log/faults.js';
import { trace } from '../log/trace.js';
import { replaceIfHung } from '../ownership/hung-supervisor/replace.js';
import { readMark, setMark } from '../ownership/marks.js';
import { isSessionOwner, sessionOwner } from '../ownership/owner.js';
import { startAnchor } from '../platform/anchor.js';
import { ensureDirectory } from '../platform/files.js';
import { berthPaths } from '../platform/paths.js';
import { identify, processes } from '../platform/processes.js';
import { HAS_SH } from '../platform/programs.js';
import { newSessionId } from '../platform/tag.js';
import type { Identity } from '../platform/types.js';
import { noteAgent } from '../sessions/agent-note.js';
import { forgetJoiner, keepTrying, mayPass, noteJoiner } from '../sessions/joining/late.js';
import { attempt, BerthError, errorCode, errorMessage } from '../text/errors.js';
import { uptimeMs } from '../text/uptime.js';

/** The shell probe's deadline can be raised in the config, and the supervisor keeps it. */
const OPEN_MS = 130_000;
const FINISH_MS = 120_000;
const HEARTBEAT_MS = 250;
const RESTART_MS = 500;
/** How long an agent's end waits for a join that is under way, so that its leftovers are stopped. */
const LAST_JOIN_MS = 5000;

/** How long a launch waits for a silent supervisor. A machine that was slow to start this process gets more time. */
const PATIENCE_MS = Math.min(30_000, 2000 + 20 * uptimeMs());
const ANSWER_MS = Math.max(5000, PATIENCE_MS);

/** Waits for a slow request for as long as the supervisor shows that it is not hung. */
async function whileAnswering<Result>(
  connection: Connection,
  request: Promise<Result>,
  answerMs: number = ANSWER_MS,
  onAnswer?: () => void,
): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const hung = new Promise<never>((_, reject) => {
    let isAsking = false;
    timer = setInterval(() => {
      // Questions that pile up would only slow a supervisor that is short of CPU already.
      if (!isAsking) {
        isAsking = true;
        connection.request('daemon.status', {}, answerMs).then(() => {
          isAsking = false;
          onAnswer?.();
        }, reject);
      }
      if (!recordedSupervisor(berthPaths())?.stopped) return;
      reject(new BerthError('timeout', 'the supervisor is suspended. It will be replaced.'));
    }, HEARTBEAT_MS);
  });
  return Promise.race([request, hung]).finally(() => clearInterval(timer));
}

/** Moving the agent into a cgroup may need an anchor, which has to start before the request. */
async function withAnchor<Reply extends Joined>(request: () => Promise<Reply>): Promise<Reply> {
  const anchor = startAnchor();
  let reply: Reply | undefined;
  try {
    reply = await request();
    return reply;
  } finally {
    anchor?.hold(reply?.anchors ?? []);
  }
}

/** Sets up what the supervisor would have, so that the agent's wrappers start to work once the session has joined. */
function openAlone(id: string, launcher: Identity, error: unknown): Opened {
  const paths = berthPaths();
  const directory = join(paths.state, 'sessions', id);
  attempt(() => ensureDirectory(directory));
  noteJoiner(paths, launcher, launcher);
  // A nested launcher keeps its tag, which is what ties it to the outer session.
  if (!isSessionOwner(readMark(processes, launcher.pid))) setMark(processes, launcher, sessionOwner(id));
  const notice = `running without the login environment, caps or clean-up, because ${errorMessage(error)} Caps and clean-up begin once a supervisor answers.`;
  const joined = { id, created: true, launched: true, directory, anchors: [], notices: [notice] };
  return { ...joined, set: {}, unset: [], answered: false };
}

type State =
  | { name: 'joined'; connection: Connection }
  /** The agent runs, or is about to, and no supervisor knows of it. */
  | { name: 'alone'; params: Params<'session.open'>; launcher: Identity; failure: unknown; joining?: Promise<void> };

/** A running session's line to the supervisor. If the supervisor crashes, this starts the next one. */
export class Link {
  #agent: Identity | undefined;
  #finishing = false;

  private constructor(
    private state: State,
    readonly opened: Opened,
  ) {
    if (state.name === 'joined') void this.#watch(state.connection);
  }

  /** Whether a supervisor has answered for this session. */
  get hasJoined(): boolean {
    return this.state.name === 'joined';
  }

  /**
   * Opens a session, by itself if the supervisor can't do so now. `onAnswer` is called whenever the supervisor shows
   * that it is well, and that the wait is therefore for something else.
   */
  static async open(params: Params<'session.open'>, onAnswer: () => void): Promise<Link> {
    let id = newSessionId();
    const open = async (connection: Connection): Promise<Link> => {
      // A supervisor that died in an earlier try may have recorded that try's id.
      id = newSessionId();
      const opened = await withAnchor(() =>
        whileAnswering(
          connection,
          connection.request('session.open', { ...params, id }, OPEN_MS),
          PATIENCE_MS,
          onAnswer,
        ),
      );
      return new Link({ name: 'joined', connection }, opened);
    };
    try {
      const link = await withSupervisor(open, { timeoutMs: PATIENCE_MS });
      trace('launch with the supervisor', { session: link.opened.id });
      return link;
    } catch (failure) {
      const launcher = mayPass(failure) ? attempt(() => identify(process.pid)) : undefined;
      trace(launcher ? 'launch now and join later' : 'open no session', { session: id, code: errorCode(failure) });
      if (!launcher) throw failure;
      return new Link({ name: 'alone', params, launcher, failure }, openAlone(id, launcher, failure));
    }
  }

  started(agent: Identity): void {
    this.#agent = agent;
    noteAgent(this.opened.directory, agent);
    const { state } = this;
    if (state.name === 'joined') this.#announce(state.connection);
    else {
      state.joining = this.#joinLate(state.params, state.launcher, agent)
        .catch((error: unknown) => logFault('joining a session late', error))
        .finally(() => forgetJoiner(berthPaths(), state.launcher));
    }
  }

  /** Resolves when the clean-up is over, or with null if the session never joined. */
  async finish(): Promise<Report | null> {
    // A supervisor that fails to start is not worth the wait. A hung one is about to be replaced.
    if (this.state.name === 'alone' && errorCode(this.state.failure) === 'timeout')
      await Promise.race([this.state.joining, pause(LAST_JOIN_MS)]);
    this.#finishing = true;
    if (this.state.name === 'alone') {
      forgetJoiner(berthPaths(), this.state.launcher);
      return null;
    }
    const ask = (connection: Connection): Promise<Report | null> =>
      whileAnswering(connection, connection.request('session.finish', { id: this.opened.id }, FINISH_MS));
    return ask(this.state.connection).catch((error: BerthError) => {
      if (error.code === 'timeout') reportSilence(berthPaths());
      if (error.code !== 'disconnected') throw error;
      return withSupervisor((connection) => {
        this.#announce(connection);
        return ask(connection);
      });
    });
  }

  async #joinLate(params: Params<'session.open'>, launcher: Identity, agent: Identity): Promise<void> {
    const paths = berthPaths();
    const request = { ...params, id: this.opened.id, agent };
    const joinOn = async (connection: Connection): Promise<Connection> => {
      await withAnchor(() => whileAnswering(connection, connection.request('session.open-late', request)));
      return connection;
    };
    const tryOnce = (): Promise<Connection> => {
      // The state directory may only now have become writable.
      noteJoiner(paths, launcher, launcher);
      return withSupervisor(joinOn, { timeoutMs: PATIENCE_MS });
    };
    const connection = await keepTrying(paths, tryOnce, () => !this.#finishing);
    if (!connection) return;
    this.state = { name: 'joined', connection };
    void this.#watch(connection);
  }

  #announce(connection: Connection): void {
    if (this.#agent) connection.request('session.started', { id: this.opened.id, agent: this.#agent }).catch(() => {});
  }

  /** Resolves when the line closes: true if the supervisor was asked to leave. */
  async #untilClosed(connection: Connection): Promise<boolean> {
    if (HAS_SH) return connection.closed;
    // Without sh the supervisor has no watcher of its own.
    const check = (): void =>
      void connection
        .request('daemon.status', {}, ANSWER_MS)
        .catch(() => replaceIfHung(berthPaths()))
        .catch((error: unknown) => logFault('examining a silent supervisor', error));
    const timer = setInterval(check, ANSWER_MS).unref();
    return connection.closed.finally(() => clearInterval(timer));
  }

  async #watch(first: Connection): Promise<void> {
    if (await this.#untilClosed(first)) return;
    for (let failures = 0; ; failures++) {
      // Spread out, so that fifty sessions do not each start one.
      await pause(Math.min(60_000, RESTART_MS * 2 ** failures) * (1 + 3 * Math.random()));
      if (this.#finishing) return;
      const connection = await connect().catch(() => undefined);
      if (!connection) {
        // One that hung while starting holds the lock, and has no watcher yet.
        await replaceIfHung(berthPaths()).catch((error: unknown) => logFault('examining a silent supervisor', error));
        continue;
      }
      this.state = { name: 'joined', connection };
      this.#announce(connection);
      const connectedAt = Date.now();
      if (await this.#untilClosed(connection)) return;
      if (Date.now() - connectedAt > 5000) failures = -1;
    }
  }
}
