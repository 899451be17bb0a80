// Works out what a launcher is to start. The supervisor does that, and Node does when there is no supervisor.

import { basename, delimiter, resolve } from 'node:path';
import type { LaunchRequest, RunFlags } from '../base/protocol/messages/helper-requests.js';
import type { Opened } from '../base/protocol/messages/sessions.js';
import { sessionVariables } from '../client/variables.js';
import { CONTAINER_STAND_INS } from '../guards/reach/container-stand-ins.js';
import { standIn, withStandIns } from '../guards/reach/stand-ins.js';
import { findPastLaunchers, holdsLaunchers } from '../setup/past-launchers.js';
import { installShim, NO_HELPER, packagedHelper, type Shim } from '../system/call-helper.js';
import { launchFields, wordsForHelper } from '../system/commands.js';
import { bestEffort, errorCode, errorMessage } from '../system/errors.js';
import { shortHash } from '../system/hash.js';
import { argumentFields, assignments, type Fields } from '../system/helper-fields.js';
import { findProgram, helperWrapsCalls } from '../system/host.js';
import { printable } from '../system/printable.js';
import { newSessionId } from '../system/tag.js';
import { variablesFrom } from '../system/variables.js';
import type { Adapter, Launch, Variables } from './adapter.js';
import { AGENTS, adapterNamed } from './index.js';
import { restoreShells } from './other.js';

const HELP_MS = 10_000;
const NO_COPY =
  "the caps per call are off, because Berth can't write a program that runs in its folder. Run `berth doctor`.";
const REMEDIES: Record<string, string> = {
  E2BIG: 'Shorten its arguments or environment.',
  EBATCH: "A batch file can't take an argument with a line break, so give that text on standard input.",
};

/** An agent that one of a session's calls, hooks or MCP servers starts by name meets its launcher first. */
export const LAUNCHER_STAND_INS: readonly Shim[] = AGENTS.flatMap(({ name, programs }) =>
  programs.map((program) => standIn(program, { role: 'launcher', agent: name })),
);

/** What differs with who is preparing the launch. */
export interface LaunchHost {
  /** Runs a program where the launcher is. Empty if it can't be run. */
  outputOf(argv: string[], env: Variables, timeoutMs: number): string | Promise<string>;
  askForNote?(request: { id: string; resumed: boolean }): Promise<string | null | undefined>;
}

/** `id` is the same for whoever reads the request, since the agent may start before the supervisor has answered. */
export function readLaunchRequest(request: LaunchRequest): { adapter: Adapter; plain: Launch; id: string } {
  const { argv, cwd, launcher, time, namespace } = request;
  const digest = Number.parseInt(shortHash(`${namespace} ${launcher} ${time}`), 36);
  return {
    adapter: adapterNamed(request.agent),
    plain: { argv, env: variablesFrom(request.env), cwd, launcher, directory: '', notices: [] },
    id: newSessionId((digest % 2 ** 32) / 2 ** 32),
  };
}

export function unsupervisedNotice(error: unknown): string {
  return `running without the login environment, caps or clean-up, because ${errorMessage(error)}`;
}

function leadsToLauncher(program: string, path: string): boolean {
  const launcher = findProgram(program, path.split(delimiter).filter(holdsLaunchers).join(delimiter));
  return !!launcher && launcher === findProgram(program, path);
}

/** The launcher would start a second session. */
function skipLauncher([program = '', ...args]: string[], path: string = ''): string[] {
  if (/[\\/]/.test(program)) return [program, ...args];
  return [(leadsToLauncher(program, path) && findPastLaunchers(program, path)) || program, ...args];
}

/**
 * The program that a launch starts may be another tool's shim, which then runs Berth's launcher. This variable lets the
 * launcher see that, and go on to the agent. native/launcher.c describes it.
 */
function markStarted(launch: Launch): Launch {
  const { argv, env, cwd, launcher } = launch;
  const { PATH = '', BERTH_STARTED = '' } = env;
  if (BERTH_STARTED.startsWith(`${launcher}:`) || !PATH.split(delimiter).some(holdsLaunchers)) return launch;
  const program = argv[0] ?? '';
  const path = program.includes('/') ? resolve(cwd, program) : findProgram(program, PATH);
  return path ? { ...launch, env: { ...env, BERTH_STARTED: `${launcher}:${path}` } } : launch;
}

function giveStandIns(env: Variables, tracksContainers: boolean): void {
  const { PATH } = env;
  if (!PATH) return;
  const launchers = LAUNCHER_STAND_INS.filter(({ path }) => !leadsToLauncher(basename(path), PATH));
  env.PATH = withStandIns(PATH, [...(tracksContainers ? CONTAINER_STAND_INS : []), ...launchers]);
}

async function addNote(adapter: Adapter, launch: Launch, id: string, host: LaunchHost): Promise<void> {
  const channel = host.askForNote && bestEffort([], () => adapter.noteAtLaunch?.(launch));
  const note = channel && (await host.askForNote?.({ id, resumed: channel.kind === 'resumed' }));
  if (note && channel?.kind === 'new') channel.give(note);
}

/** Gives the agent its session's variables, and wraps its calls. Without `opened` it runs unsupervised. */
export async function prepareLaunch(
  adapter: Adapter,
  plain: Launch,
  { opened, without }: Pick<RunFlags, 'without'> & { opened: Opened | undefined },
  host: LaunchHost,
): Promise<Launch> {
  const { id, set, unset = [], directory = '', notices = [], answered } = opened ?? {};
  const merged = { ...plain.env, ...set };
  restoreShells(merged);
  for (const name of [...unset, ...without, ...(id ? ['BERTH_CALL'] : [])]) delete merged[name];
  const env = { ...merged, ...sessionVariables(merged, id) };
  const argv = skipLauncher(plain.argv, env.PATH);
  const launch = {
    ...plain,
    argv,
    env,
    directory,
    hasLoginEnvironment: answered,
    notices: [...plain.notices, ...notices],
  };
  if (!opened) return markStarted(launch);

  const canWrap = !helperWrapsCalls || (adapter.shims ?? []).every(installShim);
  if (!packagedHelper() || !canWrap) launch.notices.push(packagedHelper() ? NO_COPY : NO_HELPER);
  try {
    const prepared: Launch = { ...launch, argv: [...argv], env: { ...env }, notices: [...launch.notices] };
    if (adapter.needsHelp?.(prepared)) prepared.help = await host.outputOf([argv[0] ?? '', '--help'], env, HELP_MS);
    if (helperWrapsCalls) giveStandIns(prepared.env, !!opened.tracksContainers);
    prepared.argv = skipLauncher(argv, prepared.env.PATH);
    adapter[helperWrapsCalls ? 'prepare' : 'prepareWithoutSh']?.(prepared);
    await addNote(adapter, prepared, opened.id, host);
    return markStarted(prepared);
  } catch (error) {
    launch.notices.push(`the caps per call are off (${errorMessage(error)}). Run \`berth doctor\`.`);
    return markStarted(launch);
  }
}

export function sayFields(lines: readonly string[]): Fields {
  return { say: lines.map((line) => `berth: ${printable(line)}`) };
}

/** What turns the variables that the helper has into those that are wanted. */
export function variableFields(had: Variables, wanted: Variables): Fields {
  return {
    set: assignments(Object.fromEntries(Object.entries(wanted).filter(([name, value]) => had[name] !== value))),
    unset: Object.keys(had).filter((name) => !Object.hasOwn(wanted, name)),
  };
}

export function describeStartFailure(program: string, error: unknown): { line: string; status: number } {
  const code = errorCode(error);
  if (code === 'ENOENT')
    return { line: `${program}: command not found. Check the name, or run \`berth env explain PATH\`.`, status: 127 };
  const remedy = REMEDIES[code ?? ''] ?? 'Check that it is an executable file.';
  return { line: `${program}: can't be run (${code}). ${remedy}`, status: 126 };
}

/** The answer to `launch.open`. `before` is the command and the variables that the helper has. */
export function planFields(before: Pick<Launch, 'argv' | 'env'>, launch: Launch, session: string | undefined): Fields {
  const { argv, env, cwd, notices } = launch;
  try {
    return {
      ...sayFields(notices),
      ...variableFields(before.env, env),
      ...argumentFields(wordsForHelper(argv, env, cwd), before.argv),
      ...(session && { session, ...launchFields(session) }),
    };
  } catch (error) {
    const { line, status } = describeStartFailure(argv[0] ?? '', error);
    return { ...sayFields([...notices, line]), exit: status };
  }
}
