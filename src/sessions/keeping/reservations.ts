// The supervisor's half of `berth keep -- CMD`. The caller starts the command itself, so that the command stays in the
// caller's sandbox. Until it has, the caller stands for the entry, and so holds the name against a rival.
import { randomUUID } from 'node:crypto';
import type { Reservation } from '../../base/protocol/messages/kept.js';
import type { KeptStartedRequest, ReserveRequest } from '../../base/protocol/messages/kept-requests.js';
import { describeKept } from '../../daemons/kept/listing.js';
import { outputPath, removeOldOutput } from '../../daemons/kept/output.js';
import type { KeptEntry } from '../../daemons/kept/store.js';
import { checkKeptName } from '../../daemons/kept/terms.js';
import { PROBE_ID_VARIABLE } from '../../daemons/probes.js';
import { setMark } from '../../engine/marks.js';
import { KEPT } from '../../engine/owner.js';
import { isAlive, sameProcess } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import { findOwner } from '../lookup.js';
import type { SessionsAndKept } from '../parts.js';
import { noteKeptFrom, releaseCaller } from '../sparing/release.js';
import { keepEntry } from './keep-running.js';
import { refreshKept } from './targets.js';

/** What the config and the system say about one request. */
export interface StartTerms {
  graceMs: number;
  /** The work tree's port, under each of its names. */
  variables: Record<string, string>;
  isConfined: boolean;
}

function toStart(entry: KeptEntry, given: StartTerms['variables']): Reservation {
  const { mark, secret } = entry.record;
  const variables = { ...given, ...(secret && { [secret.name]: secret.value }) };
  return { do: 'start', mark, variables, kept: describeKept(entry) };
}

function reuse(parts: SessionsAndKept, holder: KeptEntry, { until }: ReserveRequest): Reservation {
  const isStarting = !!holder.starter && isAlive(holder.starter, parts.engine.source);
  if (isStarting || holder.record.state === 'stopping' || holder.family.length === 0) return { do: 'ask-again' };
  return { do: 'reuse', kept: keepEntry(parts, holder, { until }) };
}

export function reserve(
  parts: SessionsAndKept,
  request: ReserveRequest,
  caller: Identity,
  terms: StartTerms,
): Reservation {
  const { kept, state } = parts;
  const { name, defaultName, workspace, command, until, recipe } = request;
  const { graceMs, variables, isConfined } = terms;
  checkKeptName(name);
  if (kept.all.length > 0) refreshKept(parts);
  // The caller asks again if a supervisor died before it had answered.
  const own = kept.all.find(({ record }) => record.secret && !record.detached && sameProcess(record.process, caller));
  if (own?.record.command === command) return toStart(own, variables);
  const holder = name === undefined ? undefined : kept.named(name, workspace);
  if (holder) {
    // The next run of the caller's command may be the one that starts it.
    const owner = findOwner(parts, caller.pid);
    if (owner) noteKeptFrom(owner.session, owner.verdict);
    return reuse(parts, holder, request);
  }

  const session = releaseCaller(parts, caller.pid);
  // The process table reads this variable anyway. A process has one owner, so kept commands and probes can share it.
  const secret = { name: PROBE_ID_VARIABLE, value: randomUUID() };
  const fields = { name: name ?? defaultName, workspace, session, command, graceMs, secret, process: caller };
  const entry = kept.add({ ...fields, ...kept.stayFor(workspace, until) }, []);
  kept.update(entry, { output: outputPath(state, entry.record) });
  kept.confine(entry, [caller]);
  entry.starter = caller;
  entry.held = recipe && { recipe, isConfined, session };
  removeOldOutput(state, kept);
  return toStart(entry, variables);
}

/** Puts the command in the caller's place. */
export function noteStarted({ kept, engine }: SessionsAndKept, request: KeptStartedRequest, caller: Identity): void {
  const { mark, process: command, ended } = request;
  const { source, census } = engine;
  const entry = kept.get(mark);
  if (ended && entry && sameProcess(entry.starter, caller)) entry.seenToEnd = command;
  if (!entry || !sameProcess(entry.record.process, caller)) return;
  // A record says whom to signal, so a caller may name only its own child.
  if (isAlive(command, source) && source.stat(command.pid)?.ppid !== caller.pid) return;
  setMark(source, caller, KEPT);
  census.forget(caller.pid);
  const isOther = (member: Identity): boolean => !sameProcess(member, caller);
  entry.family = entry.family.filter(isOther);
  kept.update(entry, { process: command, detached: true, known: entry.record.known.filter(isOther) });
  entry.exitWatch.follow(command);
  engine.wake();
}
