// No hook of Gemini CLI's fires when a prompt is answered or a turn is cancelled, but its transcript shows both.
import type { ActivityFacts, ActivityReport } from '../../sessions/listing/activity.js';
import { catching } from '../../system/errors.js';
import { isHeldUp, readTail } from '../transcripts.js';

interface Message {
  type?: string;
  timestamp?: string;
  content?: string | { text?: string; functionResponse?: unknown }[];
  toolCalls?: { name?: string; status?: string }[];
}

/** The tools that start a process or finish at once, unless Gemini CLI is asking the user first. */
const MAY_ASK = /^(run_shell_command|write_file|replace|ask_user|exit_plan_mode)$/;
const FINISHED = /^(success|error|cancelled)$/;
/** What Gemini CLI puts into the history in the user's name, without starting a turn. */
const NO_PROMPT = /^I ran the following shell command|<\/(session|hook)_context>\s*$/;

function textOf({ content }: Message): string {
  return Array.isArray(content) ? content.map(({ text = '' }) => text).join('') : (content ?? '');
}

function timeOf({ timestamp = '' }: Message): number {
  return Date.parse(timestamp);
}

function startsTurn(message: Message): boolean {
  return message.type === 'user' && textOf(message) !== '' && !NO_PROMPT.test(textOf(message));
}

function abortsTurn(message: Message): boolean {
  return message.type === 'error' || (message.type === 'info' && textOf(message).startsWith('Request cancelled'));
}

/** The messages from the last prompt on, as far as the text has them. One that changes is written again. */
function lastTurn(text: string): Message[] {
  const messages: Message[] = [];
  for (const line of text.split('\n').reverse()) {
    const message = line.startsWith('{"id":')
      ? catching(['SyntaxError'], () => JSON.parse(line) as Message)
      : undefined;
    if (!message || Number.isNaN(timeOf(message))) continue;
    messages.unshift(message);
    if (startsTurn(message)) break;
  }
  return messages;
}

/** Only the start hook learns where the transcript is, so there is nothing to read before `berth setup`. */
export function readActivity(facts: ActivityFacts, now: number = Date.now()): ActivityReport | undefined {
  if (!facts.notes.transcript) return undefined;
  facts.watch?.(facts.notes.transcript);
  const { text, isWhole } = readTail(facts.notes.transcript);
  const turn = lastTurn(text);
  const [first] = turn;
  if (!first) return undefined;
  const hasNoTurn = isWhole && !startsTurn(first);
  if (hasNoTurn || timeOf(first) < facts.agentStartedAt) return { activity: 'idle', since: facts.agentStartedAt };
  const reply = turn.findLast(({ type }) => type === 'gemini');
  const end = turn.findLast(abortsTurn) ?? (reply && !reply.toolCalls?.length ? reply : undefined);
  if (end) return { activity: 'idle', since: timeOf(end) };
  const pending = reply?.toolCalls?.filter(({ status = '' }) => !FINISHED.test(status)) ?? [];
  return reply && pending.some(({ name = '' }) => MAY_ASK.test(name)) && isHeldUp(timeOf(reply), facts, now)
    ? { activity: 'waiting', since: timeOf(reply) }
    : { activity: 'working', since: timeOf(first) };
}
