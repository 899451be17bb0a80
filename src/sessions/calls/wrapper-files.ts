import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { kernelValue } from '../../base/config/memory-limit.js';
import { DISK_REFUSALS } from '../../base/log/events.js';
import { callGroupFields } from '../../engine/containment/cgroup/call-ending.js';
import type { Participant } from '../../engine/engine.js';
import { MULTIPLEXER_VARIABLES } from '../../engine/spare-list.js';
import { bestEffort } from '../../system/errors.js';
import { ensureDirectory, listIfPresent, readText, replaceFile } from '../../system/files.js';
import { encodeFields, type Fields } from '../../system/helper-fields.js';
import type { Paths } from '../../system/paths.js';
import { processes } from '../../system/processes.js';
import { sessionDigits } from '../../system/tag.js';
import type { SessionHooks } from '../hooks.js';
import { hasAgent } from '../life/states.js';
import type { SessionControl } from '../parts.js';
import { portFields } from '../ports/variables.js';
import type { RecordView, Session } from '../session.js';

/**
 * These settings hold a call's current caps, so it need not wait for an answer. Waking the supervisor costs about as
 * much as a quick command does, and one that ends within this time wakes it once and not twice.
 */
const QUIET_MS = 20;

/** What the call helper reads, as docs/internals/helper.md describes it. */
function wrapperFields(record: RecordView, group: string | undefined, { socket, config }: Paths): Fields {
  const { agent, caps } = record;
  return {
    tag: record.tagged && sessionDigits(record.id),
    ...(record.tagged && existsSync(`/proc/${agent.pid}`) && { agent_pid: agent.pid, agent_start: agent.start }),
    // A pane's job would otherwise get the call's open file, and macOS may hide the variable that would spare it.
    pane_variable: !record.tagged && record.gates.length === 0 && MULTIPLEXER_VARIABLES,
    socket,
    socket_is_exposed: /^(\/private)?(\/var)?\/tmp\//.test(socket),
    quiet: QUIET_MS,
    source: config,
    stamp: record.configStamp ?? 'unknown',
    memory: kernelValue(caps.callMemory),
    tasks: caps.callTasks,
    ...(group && callGroupFields(group, caps.treeTasks)),
    ...(record.ports && portFields(record.ports)),
  };
}

/** `agents/PID` lets a shim find its agent's session without Node. The call helper reads it. */
export function indexAgent(state: string, pid: number, line: string): boolean {
  if (readText(join(state, 'agents', String(pid))) === `${line}\n`) return true;
  return !!bestEffort(DISK_REFUSALS, () => {
    ensureDirectory(join(state, 'agents'));
    replaceFile(join(state, 'agents', String(pid)), `${line}\n`);
    return true;
  });
}

function unindexAgent(state: string, pid: number, id: string): void {
  const file = join(state, 'agents', String(pid));
  if (readText(file) === `${id}\n`) bestEffort(DISK_REFUSALS, () => rmSync(file));
}

function sweepAgentIndex(state: string): void {
  for (const name of listIfPresent(join(state, 'agents'))) {
    if (!processes.stat(Number(name))) bestEffort(DISK_REFUSALS, () => rmSync(join(state, 'agents', name)));
  }
}

/** Keeps the files that wrappers and shims read in step with each record. What the disk refuses is tried again. */
export function wrapperFiles(
  { store, containment, state }: SessionControl,
  paths: Paths,
  extra: (session: Session) => Fields,
): Participant & SessionHooks {
  const writtenFor = new WeakMap<Session, { settings?: string; agent?: number }>();
  return {
    recover: (): void => sweepAgentIndex(state),
    onSessionSave(session, rewrite): void {
      const { record } = session;
      const written = (rewrite ? undefined : writtenFor.get(session)) ?? {};
      writtenFor.set(session, written);
      const tagged = record.tagged && !containment.marksProcesses(record);
      const own = wrapperFields({ ...record, tagged }, containment.callSite(record), paths);
      const settings = encodeFields({ ...own, ...extra(session) });
      if (settings !== written.settings && hasAgent(record.state)) {
        bestEffort(DISK_REFUSALS, () => {
          replaceFile(join(store.ledger.directory(record.id), 'wrapper'), settings);
          written.settings = settings;
        });
      }
      const needsIndex = record.state === 'running' && written.agent !== record.agent.pid;
      if (needsIndex && indexAgent(state, record.agent.pid, record.id)) written.agent = record.agent.pid;
    },
    releaseSession({ record }): boolean {
      unindexAgent(state, record.agent.pid, record.id);
      return true;
    },
  };
}
