// `berth run` with --timeout or --report, or for an install that has no helper. Node then stays as the agent's parent,
// and relays the common signals.

import { constants } from 'node:os';
import type { Launch } from '../agents/adapter.js';
import { describeStartFailure, prepareLaunch, unsupervisedNotice } from '../agents/launch-plan.js';
import { ask, consult } from '../base/protocol/connect.js';
import type { Connection } from '../base/protocol/connection.js';
import type { Opened } from '../base/protocol/messages/sessions.js';
import { withProgress } from '../base/text/progress.js';
import { askForNote } from '../client/ask-note.js';
import { closingLine } from '../daemons/kept/closing-line.js';
import { noteAgent } from '../sessions/admission/agent-note.js';
import { startAnchor } from '../system/anchor.js';
import { outputOf, retitle, runInForeground } from '../system/commands.js';
import { errorCode, errorMessage } from '../system/errors.js';
import type { Ending } from '../system/interface/commands.js';
import { currentDirectory, workspaceOf } from '../system/paths.js';
import { say } from '../system/printable.js';
import { processes } from '../system/processes.js';
import { newSessionId } from '../system/tag.js';
import type { Identity } from '../system/types.js';
import { ownVariables } from '../system/variables.js';
import type { RunOptions } from './arguments.js';
import { openReportFile } from './report-file.js';
import { startTimeLimit, TIMED_OUT } from './time-limit.js';

const ANSWER_MS = 30_000;

/** Nothing if no supervisor serves this launch: the agent then runs unsupervised. Only a refusal to nest stops it. */
async function openSession(
  id: string,
  { adapter, ...options }: RunOptions,
  plain: Launch,
): Promise<Opened | undefined> {
  const { env, cwd, notices } = plain;
  const ownCgroups = adapter.ownCgroups?.(plain);
  if (ownCgroups) notices.push(ownCgroups);
  const place = { id, kind: adapter.name, realm: processes.realm(), cwd, workspace: workspaceOf(cwd), env };
  const anchor = startAnchor();
  const params = { ...place, ...options, ownCgroups: !!ownCgroups };
  const request = new Promise<Opened>((resolve, reject) => {
    const open = async (connection: Connection): Promise<void> => {
      resolve(await connection.request('session.open', params, ANSWER_MS));
      // If the launcher hung up now, the supervisor would take its next child for the agent, even `codex --help`.
      await connection.closed;
    };
    consult(open, { timeoutMs: ANSWER_MS }).catch(reject);
  });
  const opened = await withProgress('starting', request).catch((error: unknown) => {
    if (errorCode(error) === 'refused') throw error;
    return void notices.push(unsupervisedNotice(error));
  });
  anchor?.hold(opened?.anchors ?? []);
  return opened;
}

/** A process's time in the process table includes that of the children it has waited for. */
function cpuMsOfChildren(): number {
  const { user, system } = process.cpuUsage();
  return (processes.stat(process.pid)?.cpuMs ?? 0) - (user + system) / 1000;
}

/** Ends this process as the agent ended, so that a shell or a parent sees no difference. */
function exitAs(ending: Ending): never {
  // A core dump of this process would replace the agent's.
  const dumpsCore = /^SIG(QUIT|ILL|TRAP|ABRT|BUS|FPE|SEGV|SYS|XCPU|XFSZ)$/;
  if (typeof ending === 'string' && !dumpsCore.test(ending)) {
    // Node ignores or handles some signals itself until a listener has come and gone.
    if (ending !== 'SIGKILL') process.on(ending, () => {}).removeAllListeners(ending);
    process.kill(process.pid, ending);
  }
  process.exit(typeof ending === 'number' ? ending : 128 + constants.signals[ending]);
}

export async function runWithoutHelper(options: RunOptions, descriptors: readonly number[]): Promise<never> {
  const { argv: given, adapter, without, timeoutMs, reportFile } = options;
  const writeReport = reportFile === undefined ? undefined : openReportFile(reportFile);
  // The library's `run()` chooses the id, so that its caller has that at once.
  const chosenId = process.env.BERTH_RUN_ID ?? newSessionId();
  delete process.env.BERTH_RUN_ID;
  const place = { env: ownVariables(), cwd: currentDirectory(), launcher: process.pid };
  const plain: Launch = { argv: given, ...place, directory: '', notices: [] };
  const opened = await openSession(chosenId, options, plain);
  const id = opened?.id ?? chosenId;
  const { argv, env, notices } = await prepareLaunch(adapter, plain, { opened, without }, { outputOf, askForNote });
  for (const notice of notices) say(notice);

  retitle('berth run');
  let announced: Promise<unknown> | undefined;
  const onStart = (agent: Identity): void => {
    if (!opened) return;
    noteAgent(opened.directory, agent);
    announced = ask('session.started', { id: opened.id, agent }).catch(() => false);
  };
  const startedAt = new Date().toISOString();
  const cpuMsBefore = cpuMsOfChildren();
  const endTimeLimit = timeoutMs === undefined ? undefined : startTimeLimit(id, timeoutMs);
  const ownEnding = await runInForeground({ argv, env, descriptors, session: opened?.id, onStart }).catch((error) => {
    const { line, status } = describeStartFailure(argv[0] ?? '', error);
    say(line);
    return status;
  });
  const ending = endTimeLimit?.() ? TIMED_OUT : ownEnding;
  const endedAt = new Date().toISOString();
  const cpuMs = Math.max(0, Math.round(cpuMsOfChildren() - cpuMsBefore));
  try {
    await announced;
    const exit = typeof ending === 'number' ? { status: ending } : { signal: constants.signals[ending] };
    const finishing = opened && ask('session.finish', { id, cpuMs, ...exit }, { timeoutMs: ANSWER_MS });
    const report = finishing && (await withProgress('stopping what the session left', finishing));
    for (const line of report ? [...report.notices, closingLine(report)] : []) if (line) say(line);
  } catch (error) {
    say(`the clean-up waits for the next supervisor, because ${errorMessage(error)}`);
  }
  const [status, signal] = typeof ending === 'number' ? [ending, null] : [null, ending];
  await writeReport?.({
    id,
    agent: adapter.name,
    workspace: workspaceOf(place.cwd),
    startedAt,
    endedAt,
    status,
    signal,
  });
  return exitAs(ending);
}
