import type { Survey } from '../../engine/census.js';
import type { SessionControl } from '../parts.js';
import { firstTime, type Session } from '../session.js';

const ACTIVITY_WINDOW_MS = 10_000;
/** An agent's terminal UI uses a little CPU even when nobody is there. */
const WORKING_CPU_SHARE = 0.05;

/** Puts MCP servers and hooks under the tree's ceiling, and reports any that shows a gap in protection. */
export function followUpAgentChildren(
  { containment, engine, log }: SessionControl,
  session: Session,
  survey: Survey,
): void {
  const { record, profile } = session;
  for (const { process: child, call, relays } of survey.judgement.membersOf(record.id)) {
    if (call !== undefined || relays) continue;
    if (containment.place(record, child, 'child')) engine.census.forget(child.pid);
    const gap = profile.gap?.(child, record.agent.pid);
    if (!gap || !firstTime(session, gap)) continue;
    session.report.notices.push(gap);
    log({ event: 'problem', session: record.id, message: gap });
  }
}

/** An agent that thinks or edits makes no call, so its own CPU time tells that it is at work. */
export function sampleActivity(session: Session, { table, at }: Survey): void {
  const { sample } = session;
  const cpuMs = table.get(session.record.agent.pid)?.cpuMs;
  if (cpuMs === undefined || (sample && at - sample.at < ACTIVITY_WINDOW_MS)) return;
  if (sample && cpuMs - sample.cpuMs > WORKING_CPU_SHARE * (at - sample.at)) {
    session.activeAt = at;
    session.agentActiveAt = at;
  }
  session.sample = { at, cpuMs };
}
