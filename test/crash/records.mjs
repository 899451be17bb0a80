// The only excuse for a process that outlives its session: the record that proved whose it is has been lost.
import { readFileSync } from 'node:fs';
import { commandOf } from '../../bench/proc.mjs';

/** The session that the process's own tag names. */
function sessionOf(pid) {
  try {
    const digits = /^Max file locks\s+(\d{11})\d{7}\s/m.exec(readFileSync(`/proc/${pid}/limits`, 'utf8'))?.[1];
    return digits && Number(digits).toString(36);
  } catch {
    return undefined;
  }
}

/** How the record of a session or of a mark was lost, or nothing if it is on disk, in a supervisor's memory, or was closed as done. */
function lossOf(machine, journal, session) {
  const events = journal.filter(([who, , id]) => who === 'record' && id === session);
  const happened = (what) => events.some((event) => event[1] === what);
  if (machine.recordOf(session) || machine.hasKeptRecord(session) || happened('closed')) return undefined;
  if (events.some(([, , , holder]) => holder && commandOf(holder).startsWith('berth-supervisor'))) return undefined;
  if (happened('deleted')) return 'deleted';
  if (happened('written')) return undefined;
  return happened('refused') ? 'refused' : undefined;
}

/** A nested session ends only with the one around it, so the loss of that one's record counts too. */
export function lostRecordOf(machine, pid) {
  const journal = machine.journal();
  // Once a process has been let stay, its own record is the one that counts.
  const mark = journal.findLast(([who, , first]) => who === 'mark' && first === String(pid))?.[1];
  const keptLoss = mark && lossOf(machine, journal, mark);
  if (keptLoss) return keptLoss;
  for (let session = sessionOf(pid); session; ) {
    const record = machine.recordOf(session);
    if (!record) return lossOf(machine, journal, session);
    session = record.state === 'running' && record.parent?.session;
  }
  return undefined;
}
