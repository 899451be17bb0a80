// Sees to it that the model, the user and the log hear of a limit. The words are those of the cause.
import { describeCause } from '../../engine/causes/cause.js';
import { explainLimit, type LimitCause } from '../../engine/causes/limits.js';
import { knownName } from '../../engine/names.js';
import type { Unit } from '../../engine/unit.js';
import { describeLowSpace } from '../../guards/disk/wording.js';

import type { RaiseAlert } from '../../guards/guard.js';
import { type Call, earlierCommand } from '../../sessions/calls/calls.js';

import type { SessionControl } from '../../sessions/parts.js';
import { callId, firstTime, type Session } from '../../sessions/session.js';
import type { SeenFile } from '../../system/disk-types.js';
import { printable } from '../../system/printable.js';

/** Of an output file that is much longer than this, Claude Code shows the model only the start. */
const LONG_OUTPUT_BYTES = 24 * 1024;

/** What the log has of a cause, beside its words. */
function detailsOf(cause: LimitCause): object {
  if ('breach' in cause) return cause.breach;
  if (cause.kind === 'time') return { kind: cause.kind, limit: cause.limitMs };
  if (cause.kind !== 'disk') return {};
  const { mount, free, limit, file } = cause.filling;
  return { kind: cause.kind, mount, free, limit: Math.round(limit), path: file.path, size: file.size };
}

export class Telling {
  /** What to say again once each of these calls has returned. Until then its own wrapper would take the notice. */
  readonly #repeats = new Map<Call, () => void>();

  constructor(
    private readonly parts: SessionControl,
    private readonly outputsOf: (pid: number) => SeenFile[],
  ) {}

  /** Without a unit, the kernel has killed an MCP server or a hook. */
  ofLimit(session: Session, unit: Unit | undefined, cause: LimitCause): void {
    if ('breach' in cause) session.wasCapped = true;
    if (cause.kind === 'disk' && cause.filling.isUsersFloor) firstTime(session, `disk ${cause.filling.mount}`);
    const call = unit?.call === undefined ? undefined : session.calls.find(unit.call);
    if (!call) this.#ofChild(session, unit, cause);
    // A call's own life cycle logs a breach, since the call's helper may have been the one to find it.
    else if ('breach' in cause) session.calls.recordBreach(call, cause.breach, explainLimit(cause));
    else this.#ofCall(session, call, cause);
  }

  ofLowDisk(session: Session, mount: string, free: number): void {
    if (!firstTime(session, `disk ${mount}`)) return;
    const message = describeLowSpace(mount, free);
    session.calls.leaveLine(`berth: ${message}`);
    session.report.notices.push(message);
    this.parts.log({ event: 'low-disk', session: session.record.id, mount, free, message });
  }

  /** A session that has been told of a disk already, by a warning or a stop, does not hear of its alert. */
  ofAlert({ alert: { kind, key }, forModels }: RaiseAlert): void {
    for (const session of forModels?.sessions.flatMap((id) => this.parts.store.get(id) ?? []) ?? []) {
      if (firstTime(session, `${kind} ${key}`)) session.calls.leaveLine(`berth: ${forModels?.text}`);
    }
  }

  /** Called in every pass. */
  followUp(): void {
    for (const [call, repeat] of this.#repeats) {
      if (call.wrapper) continue;
      this.#repeats.delete(call);
      repeat();
    }
  }

  #ofChild({ record, calls, report }: Session, unit: Unit | undefined, cause: LimitCause): void {
    const first = unit?.processes[0];
    const role = unit?.isCommand ? 'the command' : 'a helper of the agent';
    const subject = first ? `${role} (${printable(knownName(first))})` : role;
    const reason = describeCause(cause);
    calls.leaveLine(explainLimit(cause, subject));
    report.notices.push(`stopped ${subject}, since ${reason}.`);
    this.parts.log({
      event: 'capped',
      session: record.id,
      pid: first?.pid,
      ...detailsOf(cause),
      message: `capped ${subject}: ${reason}`,
    });
  }

  #ofCall(session: Session, call: Call, cause: LimitCause): void {
    const leaveNotice = (subject: string): void => session.calls.leaveLine(explainLimit(cause, subject));
    const { command, wrapper } = call;
    call.filledDisk = true;
    if (wrapper) session.calls.explainEnd(call, explainLimit(cause), 'whole');
    else leaveNotice(`a background process of ${earlierCommand(call)}`);
    if (wrapper && this.outputsOf(wrapper.pid).some(({ size }) => size > LONG_OUTPUT_BYTES))
      this.#repeats.set(call, () => leaveNotice(earlierCommand(call)));
    const id = callId(session, call.number);
    const message = `capped ${command ?? `call ${id}`}: ${describeCause(cause)}`;
    this.parts.log({ event: 'capped', session: session.record.id, call: id, command, ...detailsOf(cause), message });
  }
}
