import type { OperationName, Params, Result } from '../base/protocol/operations.js';
import type { AgentProfile } from '../sessions/profile.js';
import type { SetupTarget } from '../setup/description.js';
import type { Shim } from '../system/call-helper.js';
import type { AgentChecks } from './checks.js';

export type Variables = Record<string, string>;

export interface Launch {
  /** The program and its arguments. */
  argv: string[];
  /** The session's whole environment: the login shell's exports and Berth's own variables are in it. */
  env: Variables;
  cwd: string;
  /** The process that will be the agent's parent. */
  launcher: number;
  /** What `PROGRAM --help` printed, for an adapter that needs it. */
  help?: string;
  /** False if the login shell was not asked, or did not answer. */
  hasLoginEnvironment?: boolean;
  /** The session's folder, for small files. It goes when the session ends, and may be unwritable. */
  directory: string;
  /** Printed before the agent starts. */
  notices: string[];
}

/** A new conversation takes the note from its launch. A resumed one only hears, from its first call, what was stopped. */
export type NoteChannel = { kind: 'new'; give(note: string): void } | { kind: 'resumed' };

/** What a launch and the supervisor need of one agent, or of any other command. Keep it light. */
export interface Adapter extends AgentProfile {
  /** File names of its command, without `.exe`, `.cmd` or `.js`. */
  programs: readonly string[];
  /** Says so, if the agent will put its commands in cgroups of its own. Berth then polls and moves nothing. */
  ownCgroups?(launch: Pick<Launch, 'argv' | 'env' | 'cwd'>): string | undefined;
  /** The programs of Berth's that it runs. They are installed before `prepare`, and when it joins by itself. */
  shims?: readonly Shim[];
  /** Whether `prepare` or `noteAtLaunch` must know which flags this version has. */
  needsHelp?(launch: Launch): boolean;
  /** Wraps its calls for this one launch, by changing `launch`. If it throws, the agent starts without the changes. */
  prepare?(launch: Launch): void;
  /** Takes the place of `prepare` where a program can't be a shell script. */
  prepareWithoutSh?(launch: Launch): void;
  /** For an agent that can't ask for the model's note from a hook or a plugin. Nothing if this launch can't take it. */
  noteAtLaunch?(launch: Launch): NoteChannel | undefined;
}

/** The variables that tie a process to one session of an agent. A broker, which serves others too, gets none of them. */
export interface SessionVariables {
  /** The names that the agent and its plugins set. A `*` stands for any text. */
  agent: readonly string[];
  /** The names that Berth sets in order to wrap the agent's calls. */
  wrapping: readonly string[];
  /** Puts back the user's own values that `prepare` changed. It runs before the names above are removed. */
  restore?(env: Variables): void;
}

/** The program that an agent's hooks or plugin run. It has the supervisor serve them, so that no Node need start. */
export function hookShim(agent: string): Shim {
  return { path: `integrations/${agent}/berth-hook`, fields: { role: 'hook', agent } };
}

/** What `berth setup` installs for an agent that joins through its launcher, and one start hook or one plugin. */
export interface Installation {
  /** A path of the agent's own. If it exists, the agent counts as installed. */
  sign?: string;
  /** Completes "Without the launcher, …". */
  withoutLauncher: string;
  notes?: string[];
  /** The settings file that gets a SessionStart hook, and that hook's time-out in the agent's own unit. */
  startHook?: { file: string; timeout: number };
  /** The plugin's source in integrations/AGENT, and where its copy goes. */
  plugin?: { template: string; file: string };
}

/**
 * The descriptor: all that Berth knows about one agent. The last three parts are loaded on demand, and the build leaves
 * them out of the bundles that never ask for them. It knows them by their file names: hook, setup and checks.
 */
export interface Agent extends Adapter {
  variables: SessionVariables;
  /** The command line of process 1 in its sandbox, where all that a command starts ends with that command. */
  sandboxInit?: RegExp;
  loadHook(): Promise<Hook>;
  loadSetup(): Promise<SetupTarget>;
  loadChecks(): Promise<AgentChecks>;
}

/** One firing of a hook. The supervisor serves most, and a Node that the hook starts serves the rest. */
export interface HookCall {
  /** What follows `berth hook AGENT`. */
  args: string[];
  /** Standard input. Empty if there is none, or it did not arrive in time. */
  input: string;
  /** The hook's process, with its variables and its directory. */
  pid: number;
  env: Variables;
  cwd: string;
  /** A request to the supervisor in the hook's name. */
  ask<Name extends OperationName>(op: Name, params: Params<Name>, timeoutMs: number): Promise<Result<Name>>;
  /** Call it before work that could hold up the supervisor. There it throws, and the hook starts again in Node. */
  leaveSupervisor(): void;
  isInSupervisor: boolean;
}

/** Serves `berth hook AGENT`, and returns what to print. Whatever it throws, the hook exits with 0. */
export type Hook = (call: HookCall) => Promise<string | undefined>;

/** For an agent that only its launcher supervises. */
export const noHook: Hook = async () => undefined;
