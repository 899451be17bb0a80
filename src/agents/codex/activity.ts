// Codex skips hooks that the user has not trusted, so what it is doing is read from the transcripts that it has open.

import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { ActivityFacts, ActivityReport } from '../../sessions/listing/activity.js';
import { processes } from '../../system/processes.js';
import { isHeldUp, readTail } from '../transcripts.js';
import { codexHome } from './prepare.js';

const TRANSCRIPT = /[\\/]rollout-[^\\/]*\.jsonl$/;
/** Only the head of each line is looked at, which holds nothing that anybody typed. */
const LINE_HEAD =
  /^\{"timestamp":"([^"]+)",(?:"ordinal":\d+,)?"type":"(?:event_msg|response_item)","payload":\{"type":"(\w+)"(?:.{0,120}?"name":"(\w+)")?/gm;
const TURN_START = /^(task|turn)_started$/;
const TURN_END = /^((task|turn)_complete|turn_aborted)$/;
/** The tools that start a process or finish at once, unless Codex is asking the user first. */
const MAY_ASK = /^(exec_command|shell|shell_command|apply_patch|request_user_input|request_permissions)$/;
const LOOK_AGAIN_MS = 1500;

/** The transcripts of each session's agent, by the session's folder. An entry is dropped once it is too old to use. */
const found = new Map<string, { files: string[]; at: number }>();

function transcriptsOf({ directory, openFiles }: ActivityFacts): string[] {
  const now = performance.now();
  for (const [key, { at }] of found) if (now - at > LOOK_AGAIN_MS) found.delete(key);
  const entry = found.get(directory) ?? {
    files: openFiles().filter((file) => TRANSCRIPT.test(file)),
    at: now,
  };
  // Codex opens its first transcript moments after its start, so an empty list does not stay true.
  if (entry.files.length > 0) found.set(directory, entry);
  return entry.files;
}

export function readThread(file: string, facts: ActivityFacts, now: number): ActivityReport | undefined {
  const changedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (changedAt === undefined) return undefined;
  const { text, isWhole } = readTail(file);
  const lines = [...text.matchAll(LINE_HEAD)].map(([, time = '', type = '', tool = '']) => ({
    at: Date.parse(time),
    type,
    tool,
  }));
  const edge = lines.findLast(({ type }) => TURN_START.test(type) || TURN_END.test(type));
  if (!edge && isWhole) return undefined;
  // In a long turn, the start lies before the part that was read.
  const since = edge?.at ?? lines[0]?.at ?? changedAt;
  // A resumed transcript can end in a turn that its killed agent never finished.
  if (since < facts.agentStartedAt) return { activity: 'idle', since: facts.agentStartedAt };
  if (edge && TURN_END.test(edge.type)) return { activity: 'idle', since };
  const last = lines.findLast(({ type }) => /_call(_output)?$/.test(type) || TURN_START.test(type));
  const isAsking = last?.type.endsWith('_call') && MAY_ASK.test(last.tool) && isHeldUp(last.at, facts, now);
  return last && isAsking ? { activity: 'waiting', since: last.at } : { activity: 'working', since };
}

/** Each subagent has a transcript of its own. The thread that most needs the user speaks for the session. */
export function readActivity(facts: ActivityFacts): ActivityReport | undefined {
  const transcripts = transcriptsOf(facts);
  if (facts.watch) {
    // A new conversation has no transcript to watch, but its first prompt goes into the history.
    const home = codexHome(processes.environment(facts.agentPid, ['CODEX_HOME', 'HOME']));
    for (const file of [join(home, 'history.jsonl'), ...transcripts]) facts.watch(file);
  }
  const threads = transcripts
    .flatMap((file) => readThread(file, facts, Date.now()) ?? [])
    .sort((a, b) => b.since - a.since);
  return (
    threads.find(({ activity }) => activity === 'waiting') ??
    threads.find(({ activity }) => activity === 'working') ??
    threads[0]
  );
}
