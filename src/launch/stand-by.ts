// What a launcher starts Node for: a supervisor, and failing that a plan by which the agent starts without one.

import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { AGENT_NAMES } from '../agents/index.js';
import { planFields, prepareLaunch, readLaunchRequest, unsupervisedNotice } from '../agents/launch-plan.js';
import { ConfigFile } from '../base/config/file.js';
import { settingsFor } from '../base/config/parse.js';
import { trace } from '../base/log/trace.js';
import { consult } from '../base/protocol/connect.js';
import { reportSilence } from '../base/protocol/helper-process.js';
import type { LaunchRequest, RunFlags } from '../base/protocol/messages/helper-requests.js';
import type { Opened } from '../base/protocol/messages/sessions.js';
import { recordedSupervisor } from '../base/protocol/supervisor-record.js';
import { UNWRITABLE } from '../base/store/files.js';
import { withProgress } from '../base/text/progress.js';
import { uptimeMs } from '../base/text/uptime.js';
import { mayPass, noteJoiner } from '../client/late-join.js';
import { replaceIfHung } from '../engine/hung-supervisor/replace.js';
import { readMark, setMark } from '../engine/marks.js';
import { isSessionOwner, sessionOwner } from '../engine/owner.js';
import { newRecord } from '../sessions/admission/new-record.js';
import { unjoinedRecord } from '../sessions/admission/unjoined.js';
import { outputOf } from '../system/commands.js';
import { BerthError, bestEffort, errorCode, MISSING } from '../system/errors.js';
import { ensureDirectory } from '../system/files.js';
import type { Fields } from '../system/helper-fields.js';
import { berthPaths, workspaceOf } from '../system/paths.js';
import { identify, processes } from '../system/processes.js';
import type { Identity } from '../system/types.js';

/** How long a launch waits for a silent supervisor. A machine that was slow to start this process gets more time. */
const PATIENCE_MS = Math.min(30_000, 1000 + 20 * uptimeMs());

async function awaitSupervisor(): Promise<Fields> {
  const paths = berthPaths();
  if (recordedSupervisor(paths)?.stopped)
    throw new BerthError('timeout', 'the supervisor is suspended. It will be replaced.');
  const asking = consult((connection) => connection.request('daemon.status', {}, PATIENCE_MS), {
    timeoutMs: PATIENCE_MS + 1000,
  });
  await withProgress('waiting for the supervisor', asking);
  return { socket: paths.socket };
}

function flagsOf({ options }: LaunchRequest): Partial<RunFlags> {
  return JSON.parse(options || '{}') as Partial<RunFlags>;
}

/** Sets up what the supervisor would have, so that the agent's wrappers start to work once the session has joined. */
function openAlone(request: LaunchRequest, launcher: Identity, error: unknown): Opened {
  const { adapter, plain, id } = readLaunchRequest(request);
  const paths = berthPaths();
  const directory = join(paths.state, 'sessions', id);
  bestEffort(UNWRITABLE, () => ensureDirectory(directory));
  noteJoiner(paths, launcher, launcher);
  // A nested launcher keeps its tag, which is what ties it to the outer session.
  if (!isSessionOwner(readMark(processes, launcher.pid))) {
    const tagged = setMark(processes, launcher, sessionOwner(id));
    const { cwd, env } = plain;
    const [kind, workspace] = [adapter.name, workspaceOf(cwd)];
    const settings = settingsFor(new ConfigFile(paths.config, AGENT_NAMES).read(), kind, workspace);
    const { noLinger } = flagsOf(request);
    const record = newRecord(
      { process: launcher, role: 'agent', kind, cwd, workspace, env, flags: {}, noLinger, settings },
      { id, realm: processes.realm(), now: Date.now(), parent: null, command: kind, tagged },
    );
    unjoinedRecord(paths.state, id).write(record);
  }
  const notices = [`${unsupervisedNotice(error)} Caps and clean-up begin once a supervisor answers.`];
  return { id, created: true, launched: true, directory, anchors: [], notices, set: {}, unset: [], answered: false };
}

async function planAlone(request: LaunchRequest, failure: unknown): Promise<Fields> {
  const { adapter, plain, id } = readLaunchRequest(request);
  const { without = [] } = flagsOf(request);
  const launcher = mayPass(failure) ? bestEffort(MISSING, () => identify(request.launcher)) : undefined;
  trace(launcher ? 'launch now and join later' : 'open no session', { session: id, code: errorCode(failure) });
  if (errorCode(failure) === 'timeout') reportSilence(berthPaths());
  const opened = launcher && openAlone(request, launcher, failure);
  if (!opened) plain.notices.push(unsupervisedNotice(failure));
  const launch = await prepareLaunch(adapter, plain, { opened, without }, { outputOf });
  return { ...planFields(plain, launch, opened?.id), socket: opened && berthPaths().socket };
}

/** `need` is `supervisor`, `plan` or `supervisor-or-plan`. For a plan, the input has the request. */
export async function standBy(need: string): Promise<Fields> {
  if (need === 'supervisor') {
    // A supervisor that hung while starting has no watcher yet.
    await replaceIfHung(berthPaths());
    return awaitSupervisor().catch(() => ({}));
  }
  // A second line is what the supervisor answered instead of a plan.
  const [line = '', reply] = (await text(process.stdin)).split('\n');
  const request: LaunchRequest = JSON.parse(line).params;
  const complaint = reply ? JSON.parse(reply).error.message : 'the supervisor failed. Run `berth doctor`.';
  if (need === 'plan') return planAlone(request, new BerthError('internal', complaint));
  return awaitSupervisor().catch((failure: unknown) => planAlone(request, failure));
}
