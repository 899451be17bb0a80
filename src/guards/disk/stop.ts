import { type Call, earlierCommand } from '../../sessions/calls.js';
import type { SessionParts } from '../../sessions/parts.js';
import type { Session } from '../../sessions/session.js';
import type { GuardedUnit } from '../../sessions/units.js';
import type { DiskSource } from '../../system/disk-types.js';
import { describeFilling, explainFilling, type Filling } from './wording.js';

/** Of an output file that is much longer than this, Claude Code shows the model only the start. */
const LONG_OUTPUT_BYTES = 24 * 1024;

/** Stops what fills a file system, and sees to it that the model learns why. */
export class Stops {
  /** What to say again once each of these calls has returned. Until then its own wrapper would take the notice. */
  readonly #repeats = new Map<Call, () => void>();

  constructor(
    private readonly parts: SessionParts,
    private readonly source: DiskSource,
    private readonly isWatched: (path: string) => boolean,
  ) {}

  /** For a unit that has written on since its TERM, this is KILL. */
  stop(unit: GuardedUnit, filling: Filling): void {
    const { id, session, call, isLeaving } = unit;
    const reason = describeFilling(filling);
    unit.stop(reason);
    if (isLeaving || !session) return;
    if (call) this.#tell(session, call, filling);
    const { mount, free, limit, file } = filling;
    const details = { kind: 'disk', mount, free, limit: Math.round(limit), path: file.path, size: file.size };
    const whose = { session: session.record.id, ...(call && { call: id, command: call.command }) };
    const subject = call ? (call.command ?? `call ${id}`) : 'a helper of the agent';
    this.parts.log({ event: 'capped', ...whose, ...details, message: `capped ${subject}: ${reason}` });
  }

  /** Called in every pass. */
  followUp(): void {
    for (const [call, repeat] of this.#repeats) {
      if (call.wrapper) continue;
      this.#repeats.delete(call);
      repeat();
    }
  }

  #tell({ calls }: Session, call: Call, filling: Filling): void {
    const leaveNotice = (subject: string): void => calls.leaveLine(explainFilling(filling, subject));
    call.filledDisk = true;
    if (!call.wrapper) {
      leaveNotice(`a background process of ${earlierCommand(call)}`);
      return;
    }
    calls.explainEnd(call, explainFilling(filling, 'this command'), 'whole');
    const outputs = this.source.openForWriting(call.wrapper.pid, this.isWatched);
    if (outputs.some(({ size }) => size > LONG_OUTPUT_BYTES))
      this.#repeats.set(call, () => leaveNotice(earlierCommand(call)));
  }
}
