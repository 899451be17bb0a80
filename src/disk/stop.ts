import { sessionOwner } from '../ownership/owner.js';
import type { DiskSource } from '../platform/disk-types.js';
import { type Call, earlierCommand } from '../sessions/calls.js';
import type { SessionParts } from '../sessions/parts.js';
import { orderStop } from '../sessions/stops.js';
import { describeFilling, explainFilling, type Filling } from './wording.js';
import { isOver, type Writer } from './writers.js';

/** Of an output file that is much longer than this, Claude Code shows the model only the start. */
const LONG_OUTPUT_BYTES = 24 * 1024;

/** Stops the calls that fill a file system, and sees to it that the model learns why. */
export class Stops {
  /** What to say again once each of these calls has returned. Until then its own wrapper would take the notice. */
  readonly #repeats = new Map<Call, () => void>();

  constructor(
    private readonly parts: SessionParts,
    private readonly source: DiskSource,
    private readonly isWatched: (path: string) => boolean,
  ) {}

  /** Hands the call to the reaper. False if it is ending anyway. */
  stop(writer: Writer, filling: Filling): boolean {
    const { parts } = this;
    const { id, session, call } = writer;
    const { record } = session;
    if (!call || isOver(writer) || record.state === 'stopping') return false;
    if (parts.engine.reaper.isStopping(sessionOwner(record.id, call.number))) return false;
    call.filledDisk = true;
    this.#tell(record.id, call, filling);
    const reason = describeFilling(filling);
    const { mount, free, floor, file } = filling;
    const details = { kind: 'disk', mount, free, limit: Math.round(floor), path: file.path, size: file.size };
    const message = `capped ${call.command ?? `call ${id}`}: ${reason}`;
    parts.log({ event: 'capped', session: record.id, call: id, command: call.command, ...details, message });
    void orderStop(parts, session, { call: call.number, reason, atLimit: true });
    return true;
  }

  /** Called in every pass. */
  followUp(): void {
    for (const [call, repeat] of this.#repeats) {
      if (call.wrapper) continue;
      this.#repeats.delete(call);
      repeat();
    }
  }

  #tell(session: string, call: Call, filling: Filling): void {
    const files = this.parts.store.ledger.callFiles(session);
    const leaveNotice = (subject: string): void => files.appendNotice(explainFilling(filling, subject));
    if (!call.wrapper) {
      leaveNotice(`a background process of ${earlierCommand(call)}`);
      return;
    }
    files.append(call.number, `cap disk\nsay ${explainFilling(filling, 'this command')}`);
    const outputs = this.source.openForWriting(call.wrapper.pid, this.isWatched);
    if (outputs.some(({ size }) => size > LONG_OUTPUT_BYTES))
      this.#repeats.set(call, () => leaveNotice(earlierCommand(call)));
  }
}
