import type { AlertCause, AlertSink } from '../base/protocol/messages/alerts.js';
import type { Survey } from '../engine/census.js';
import type { Participant, PollRequest } from '../engine/engine.js';
import { hasAgent } from '../sessions/life/states.js';
import { reportedActivity } from '../sessions/listing/activity.js';
import type { LiveSessions } from '../sessions/parts.js';
import type { Session } from '../sessions/session.js';
import { FileWatch } from './file-watch.js';

/** A transcript shows a prompt only by staying as it is, so the reading goes on for some seconds after a change. */
const READ_AFTER_CHANGE_MS = 4000;
const READ_EVERY_MS = 1000;
/** Where no file can be watched, reading goes with the supervisor's other polls, at most this often. */
const UNWATCHED_EVERY_MS = 1500;

/** Times are on the elapsed clock, but for `activeAt`. */
interface Watched {
  files: FileWatch;
  isWatching: boolean;
  changedAt: number;
  readAt: number;
  /** The session's own two fields at the last reading. When either changes, the agent may have a new file. */
  notes: Session['record']['notes'];
  activeAt: number;
  waitingSince?: string;
}

/** Raises `needs-you`. It reads an agent's state only when a file has changed, so an idle agent costs nothing. */
export class PromptWatch implements Participant {
  readonly #watched = new Map<Session, Watched>();

  constructor(
    private readonly parts: LiveSessions,
    private readonly alerts: AlertSink,
  ) {}

  poll(): PollRequest {
    const now = this.parts.engine.clock.elapsed();
    const request: PollRequest = { urgency: 'none' };
    for (const [session, watched] of this.#watched) {
      const { readAt, changedAt, isWatching, notes, waitingSince } = watched;
      const isSettling = readAt < changedAt + READ_AFTER_CHANGE_MS;
      const isDue = isSettling ? now - readAt >= READ_EVERY_MS : !isWatching && now - readAt >= UNWATCHED_EVERY_MS;
      if (isDue || notes !== session.record.notes) this.#read(session, watched);
      if (isSettling) request.pollInMs = READ_EVERY_MS;
      // The pass reads again with a fresh process table, which may show that the agent started its command after all.
      if (watched.waitingSince !== waitingSince) request.urgency = 'now';
    }
    return request;
  }

  followUp({ table }: Survey): undefined {
    const live = this.parts.store.all.filter(({ profile, record }) => profile.readActivity && hasAgent(record.state));
    for (const [session, { files }] of this.#watched) {
      if (live.includes(session)) continue;
      files.follow([]);
      this.#watched.delete(session);
    }
    const causes: AlertCause[] = [];
    for (const session of live) {
      const watched = this.#watched.get(session) ?? this.#add(session);
      const hasWorked = watched.activeAt !== session.agentActiveAt;
      if (watched.waitingSince || hasWorked) this.#read(session, watched);
      if (watched.waitingSince && !table.get(session.record.agent.pid)?.stopped)
        causes.push(needsYou(session, watched.waitingSince));
    }
    this.alerts.replace('prompts', causes);
  }

  #add(session: Session): Watched {
    const { engine } = this.parts;
    const onChange = (): void => {
      watched.changedAt = engine.clock.elapsed();
      engine.pollIn(Math.max(0, watched.readAt + READ_EVERY_MS - watched.changedAt));
    };
    const watched: Watched = {
      files: new FileWatch(onChange),
      isWatching: false,
      changedAt: engine.clock.elapsed(),
      readAt: 0,
      notes: session.record.notes,
      activeAt: 0,
    };
    this.#watched.set(session, watched);
    return watched;
  }

  #read(session: Session, watched: Watched): void {
    const files: string[] = [];
    const reported = reportedActivity(this.parts, session, (file) => files.push(file));
    const now = this.parts.engine.clock.elapsed();
    const wasWatching = watched.isWatching;
    watched.isWatching = watched.files.follow(files);
    // The file may have changed between the reading and the start of the watch.
    if (watched.isWatching && !wasWatching) watched.changedAt = now;
    watched.readAt = now;
    watched.notes = session.record.notes;
    watched.activeAt = session.agentActiveAt;
    watched.waitingSince = reported?.activity === 'waiting' ? reported.since : undefined;
  }
}

function needsYou({ record }: Session, since: string): AlertCause {
  return {
    kind: 'needs-you',
    key: `${record.id} ${since}`,
    session: record.id,
    since: Date.parse(since),
    message: `${record.kind} is waiting at a prompt`,
    remedy: 'Answer it in its terminal.',
  };
}
