import type { Launch } from '../agents/adapter.js';
import { giveContainerStandIns } from '../containers/stand-ins.js';
import { NO_HELPER, packagedHelper } from '../platform/call-helper.js';
import { inheritedDescriptors } from '../platform/inheritance.js';
import { currentDirectory, workspaceOf } from '../platform/paths.js';
import { processes } from '../platform/processes.js';
import { HAS_SH, transparentShell } from '../platform/programs.js';
import { retitle } from '../platform/title.js';
import { ownEnvironment } from '../sessions/joining/join.js';
import { askForNote } from '../sessions/telling/ask-note.js';
import { sessionVariables } from '../sessions/variables.js';
import { skipLauncher } from '../setup/past-launchers.js';
import { attempt, errorCode, errorMessage } from '../text/errors.js';
import { say } from '../text/printable.js';
import { withProgress } from '../text/progress.js';
import { uptimeMs } from '../text/uptime.js';
import { exitAs, runAgent } from './agent-process.js';
import type { RunOptions } from './arguments.js';
import { trimMemoryOnceIdle } from './idle-memory.js';
import { Link } from './link.js';
import { restoreBytes } from './raw-bytes.js';
import { summarise } from './summary.js';

const SILENCE_MS = 1000;

/** Nothing if no supervisor can ever serve this launch: the agent then runs unsupervised. Only a refusal to nest stops it. */
async function openSession(
  { adapter, flags, noEnv, noLinger, without }: RunOptions,
  launch: Launch,
): Promise<Link | undefined> {
  const { argv, env, cwd, notices } = launch;
  const ownCgroups = attempt(() => adapter.ownCgroups?.(launch));
  if (ownCgroups) notices.push(ownCgroups);
  let answeredAt = Number.NEGATIVE_INFINITY;
  const noteAnswer = (): void => {
    answeredAt = uptimeMs();
  };
  // The shell is to blame only while the supervisor shows that it is well.
  const doing = (): string => {
    if (uptimeMs() - answeredAt > SILENCE_MS) return 'waiting for the supervisor';
    return noEnv ? 'starting' : "reading your shell's environment";
  };
  try {
    const place = { kind: adapter.name, realm: processes.realm(), cwd, workspace: workspaceOf(cwd), env };
    const params = { ...place, argv, flags, noEnv, noLinger, without, ownCgroups: !!ownCgroups };
    return await withProgress(doing, Link.open(params, noteAnswer));
  } catch (error) {
    if (errorCode(error) === 'refused') throw error;
    notices.push(`running without the login environment, caps or clean-up, because ${errorMessage(error)}`);
    return undefined;
  }
}

function prepareLaunch({ adapter, without }: RunOptions, plain: Launch, link: Link | undefined): Launch {
  const { id, set, unset = [], directory = '', notices = [] } = link?.opened ?? {};
  const env = { ...plain.env, ...set };
  for (const name of [...unset, ...without, ...(id ? ['BERTH_CALL'] : [])]) delete env[name];
  Object.assign(env, sessionVariables(env, id));
  const launch = {
    ...plain,
    argv: skipLauncher(plain.argv, env.PATH),
    env,
    hasLoginEnvironment: link?.opened.answered,
    directory,
    notices: [...plain.notices, ...notices],
  };
  if (link && !packagedHelper()) launch.notices.push(NO_HELPER);
  try {
    const prepared = structuredClone(launch);
    if (link?.opened.tracksContainers) giveContainerStandIns(prepared.env);
    if (link) adapter[HAS_SH ? 'prepare' : 'prepareWithoutSh']?.(prepared);
    return prepared;
  } catch (error) {
    launch.notices.push(`the caps per call are off (${errorMessage(error)}). Run \`berth doctor\`.`);
    return launch;
  }
}

async function addNote({ adapter }: RunOptions, launch: Launch, id: string): Promise<void> {
  const channel = attempt(() => adapter.noteAtLaunch?.(launch));
  if (!channel) return;
  const note = await askForNote({ id, resumed: channel.kind === 'resumed' });
  if (note && channel.kind === 'new') channel.give(note);
}

/** `berth run`. This process only relays and reports: if it is killed, the agent goes on, still supervised. */
export async function runSession(options: RunOptions): Promise<never> {
  const descriptors = inheritedDescriptors();
  const plain: Launch = {
    argv: options.argv,
    env: ownEnvironment(),
    cwd: currentDirectory(),
    directory: '',
    notices: [],
  };
  const link = await openSession(options, plain);
  const launch = prepareLaunch(options, plain, link);
  if (link?.hasJoined) await addNote(options, launch, link.opened.id);
  for (const notice of launch.notices) say(notice);

  const exact = restoreBytes(launch);
  if (exact !== launch) exact.argv.splice(0, 1, ...transparentShell());
  retitle('berth run');
  trimMemoryOnceIdle();
  const ending = await runAgent(exact, descriptors, (agent) => link?.started(agent));
  try {
    const report = link && (await withProgress('stopping what the session left', link.finish()));
    for (const line of report ? [...report.notices, summarise(report)] : []) if (line) say(line);
  } catch (error) {
    say(`the clean-up waits for the next supervisor, because ${errorMessage(error)}`);
  }
  return exitAs(ending);
}
