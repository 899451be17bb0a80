// What each session's end stopped. It waits here until a conversation of that session is resumed.
import { join } from 'node:path';
import * as v from 'valibot';
import { IdentitySchema } from '../../base/protocol/messages/identity.js';
import { JsonFile } from '../../base/store/json-file.js';
import { identify, isAlive, processes } from '../../system/processes.js';
import type { Session } from '../session.js';
import type { Program } from './note.js';

const MOST_ENDINGS = 128;
const MOST_PROGRAMS = 16;

const EndingSchema = v.object({
  /** The adapter's name. */
  kind: v.string(),
  workspace: v.string(),
  conversations: v.array(v.string()),
  /** The boot and pid namespace in which `stayedAs` means something. */
  realm: v.string(),
  /** A program with `stayedAs` outlived the session, and counts as stopped only once that process has gone. */
  programs: v.array(v.object({ name: v.string(), ports: v.array(v.number()), stayedAs: v.optional(IdentitySchema) })),
});
export type Ending = v.InferOutput<typeof EndingSchema>;

const FileSchema = v.object({ version: v.literal(1), endings: v.array(EndingSchema) });

function fileIn(state: string): JsonFile<v.InferOutput<typeof FileSchema>> {
  return new JsonFile(join(state, 'endings.json'), FileSchema);
}

/** Oldest first. */
export function readEndings(state: string): Ending[] {
  return fileIn(state).read()?.endings ?? [];
}

export function conversationsOf({ record }: Session): string[] {
  return record.notes.conversations?.split(' ').filter(Boolean) ?? [];
}

function programsLeftBy({ record, report }: Session): Ending['programs'] {
  const { stopped, servers, staying } = report;
  const isAmong = (pids: readonly number[], others: readonly { pid: number }[]): boolean =>
    others.some(({ pid }) => pids.includes(pid));
  // A quick resume can overtake the stop, which reports what it stopped only when it is over.
  const ended = servers.filter(({ pids }) =>
    record.state === 'stopping' ? !isAmong(pids, staying) : isAmong(pids, stopped),
  );
  const others = stopped.filter((one) => !ended.some(({ pids }) => pids.includes(one.pid)));
  return [
    ...ended.map(({ name, ports }) => ({ name, ports })),
    ...staying.map(({ name, ports, pid }) => ({ name, ports, stayedAs: identify(pid) })),
    ...[...new Set(others.map(({ name }) => name))].map((name) => ({ name, ports: [] })),
  ].slice(0, MOST_PROGRAMS);
}

export function endingOf(session: Session): Ending {
  const { kind, workspace, realm } = session.record;
  return { kind, workspace, realm, conversations: conversationsOf(session), programs: programsLeftBy(session) };
}

/** An ending takes the place of earlier ones of its conversations, so that a stop is not told of at every resume. */
export function saveEnding(state: string, ending: Ending): void {
  const { kind, workspace, conversations, programs } = ending;
  const isReplaced = (earlier: Ending): boolean =>
    earlier.kind === kind &&
    (earlier.conversations.length === 0
      ? earlier.workspace === workspace
      : earlier.conversations.every((conversation) => conversations.includes(conversation)));
  const before = readEndings(state);
  const remaining = before.filter((earlier) => !isReplaced(earlier));
  // Even an empty ending is worth keeping if it hides an earlier one that must stay for another conversation.
  const hides = remaining.some((earlier) => earlier.conversations.some((one) => conversations.includes(one)));
  const endings = programs.length > 0 || hides ? [...remaining, ending].slice(-MOST_ENDINGS) : remaining;
  fileIn(state).write(endings.length > 0 ? { endings } : undefined);
}

export function stoppedSince({ realm, programs }: Ending): Program[] {
  return programs.filter(({ stayedAs }) => !stayedAs || realm !== processes.realm() || !isAlive(stayedAs));
}
