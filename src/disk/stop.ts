import { sessionOwner } from '../ownership/owner.js';
import { CAP_GRACE_MS } from '../sessions/caps.js';
import type { SessionParts } from '../sessions/parts.js';
import { orderStop } from '../sessions/stops.js';
import { printable } from '../text/printable.js';
import { describeFilling, explainFilling, type Filling } from './wording.js';
import { isOver, type Writer } from './writers.js';

/** Tells the agent and the log why, and hands the call to the reaper. False if it is ending anyway. */
export function stopForFilling(parts: SessionParts, writer: Writer, filling: Filling): boolean {
  const { id, session, call } = writer;
  const { record } = session;
  if (!call || isOver(writer) || record.state === 'stopping') return false;
  if (parts.engine.reaper.isStopping(sessionOwner(record.id, call.number))) return false;
  call.filledDisk = true;
  const files = parts.store.ledger.callFiles(record.id);
  const { command } = call;
  const earlier = `a background process of an earlier command${command ? ` (${printable(command.slice(0, 60))})` : ''}`;
  if (call.wrapper) files.append(call.number, `cap disk\nsay ${explainFilling(filling, 'this command')}`);
  else files.appendNotice(explainFilling(filling, earlier));
  const reason = describeFilling(filling);
  const { mount, free, floor: limit, file } = filling;
  const details = { kind: 'disk', mount, free, limit: Math.round(limit), path: file.path, size: file.size };
  const message = `capped ${command ?? `call ${id}`}: ${reason}`;
  parts.log({ event: 'capped', session: record.id, call: id, command, ...details, message });
  void orderStop(parts, session, { call: call.number, reason, graceMs: Math.min(CAP_GRACE_MS, record.graceMs) });
  return true;
}
