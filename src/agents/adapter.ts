import type { Speaker } from '../client/join.js';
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

/** The program that an agent's hooks or plugin run. It has the supervisor serve them, so that no Node need start. */
export function hookShim(agent: string): Shim {
  return { path: `integrations/${agent}/berth-hook`, fields: { role: 'hook', agent } };
}

/**
 * For the shell of an agent that waits for the end of a call's output, and not for the shell's exit. The helper fills
 * in the blanks, and leaves <holder> empty if no supervisor names the process.
 */
export const HELD_OUTPUT: string =
  'berth: the command has ended, but a background process<holder> kept its output open. That process runs on, and its further output goes to <file>.';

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
  /**
   * The names that tie a process to one session: the agent's, its plugins', and those by which Berth wraps its calls. A
   * `*` stands for any text. A broker, which serves other sessions too, gets none of them.
   */
  variables: readonly string[];
  /** Puts back the user's own values that `prepare` changed. It runs before those names are removed. */
  restore?(env: Variables): void;
  /** The command line of process 1 in its sandbox, where all that a command starts ends with that command. */
  sandboxInit?: RegExp;
  loadHook(): Promise<Hook>;
  loadSetup(): Promise<SetupTarget>;
  loadChecks(): Promise<AgentChecks>;
}

/** One firing of a hook. The supervisor serves most, and a Node that the hook starts serves the rest. */
export interface HookCall extends Speaker {
  /** What follows `berth hook AGENT`. */
  args: string[];
  /** Standard input. Empty if there is none, or it did not arrive in time. */
  input: string;
  /** The hook's process. */
  pid: number;
}

/** Serves `berth hook AGENT`, and returns what to print. Whatever it throws, the hook exits with 0. */
export type Hook = (call: HookCall) => Promise<string | undefined>;

/** For an agent that only its launcher supervises. */
export const noHook: Hook = async () => undefined;
