import type { Unwrap } from '../base/log/commands/command-line.js';
import type { SpareRule } from '../engine/spare-list.js';
import type { ProcessInfo } from '../engine/table.js';
import type { ActivityFacts, ActivityReport } from './listing/activity.js';

/** A session as its adapter sees it. */
export interface SessionFacts {
  /** What its hooks have said. */
  notes: Readonly<Record<string, string>>;
  cwd: string;
  startedAt: number;
  /** Calls whose shell is still running. */
  runningCalls: number;
  /** Its processes, spared ones too. */
  processes: readonly ProcessInfo[];
}

/** What started a process that no call did. `hook` is for an agent that does not say which of its hooks it was. */
export type Origin = 'start-hook' | 'later-hook' | 'hook' | 'mcp';

export interface OriginFacts {
  agentPid: number;
  /** It started within seconds of the session's end. */
  justStarted: boolean;
  /** Its standard input is a pipe or a socket, as an MCP server's is. */
  hasInput: boolean;
}

/** What the supervisor needs to know about one kind of agent. */
export interface AgentProfile {
  name: string;
  /** Keys that would silently move a subscriber to metered billing. */
  withheld: readonly string[];
  /** Whether it may keep some of its variables from its commands. A refresh then adds no name that is not listed. */
  filtersVariables?(launch: { argv: string[]; env: Record<string, string>; cwd: string }): boolean;
  /** The variables from which its calls set PATH again. */
  pathCopies?: readonly string[];
  /** Its own daemons, which serve other sessions. They are spared in a session of any kind. */
  daemons?: readonly SpareRule[];
  unwrap?: Unwrap;
  /** When it stops a call that has these variables, unless the model asks for another time-out. */
  callTimeoutMs?(env: Readonly<Record<string, string | undefined>>): number;
  /** When it gives a call that is still running back to the model, unless the model asks for another time. */
  callYieldMs?: number;
  /** Where the launched process only starts the real agent: whether `child`, which no call started, is that agent. */
  isRealAgent?(child: ProcessInfo, launched: ProcessInfo | undefined): boolean;
  /** Says what is not protected, if this process that no call started shows a gap. It is reported once. */
  gap?(process: ProcessInfo, agentPid?: number): string | undefined;
  /** Tells from a leftover's variables what started it. Nothing if it is none of these. */
  originOf?(env: Readonly<Record<string, string>>, facts: OriginFacts): Origin | undefined;
  /** Upkeep that the agent does not wait for, with what its hooks have said. */
  afterCall?(notes: SessionFacts['notes']): Promise<void>;
  /** Whether the agent is working, waiting for the user or idle. Nothing if it does not let on. */
  readActivity?(facts: ActivityFacts): ActivityReport | undefined;
  /** For an agent that can end and leave its tasks to another. */
  handover?: {
    /** Asked when the agent has ended. If so, nothing is stopped. */
    expected(ended: SessionFacts): boolean;
    isSuccessor(ended: SessionFacts, candidate: SessionFacts): boolean;
    /** With no successor by then, the processes are spared and reported. */
    waitMs: number;
  };
}
