import type { AgentName } from '../../support/agents.js';
import type { Box } from '../../support/box.js';
import type { Subject } from '../subjects.js';

/**
 * One thing to try, with and without Berth. Its shell lines run in the workspace, where `$ADDRESS` is a loopback
 * address of this run's own and `await CONDITION` waits until a shell line succeeds.
 */
export interface Probe {
  name: string;
  /** Defaults to every agent. */
  agents?: AgentName[];
  except?: AgentName[];
  /** It needs the network, a process that outlives its call, or a file outside the workspace. */
  unsandboxed?: true;
  files?: Record<string, string>;
  configure?(box: Box, subject: Subject): void;
  /** The user runs this before the agent starts. */
  before?: string;
  /** The shell that becomes the agent runs this first. */
  launch?: string;
  /** The model asks for this command, or for the tool whose name matches. */
  call?: string | { tool: RegExp; input: object };
  /** The user runs this after the agent's last call, while the agent is still there. */
  meanwhile?: string;
  /** The user runs this once the agent has gone and Berth has cleaned up. */
  afterwards?: string;
  /** What the run without Berth shows, so that a probe can't pass by failing in the same way every time. */
  shows: RegExp;
}

/** With or without Berth, opencode can wait for good on a call whose shell dies of a signal. */
export const SURVIVE_A_KILLED_SHELL: AgentName[] = ['claude', 'codex', 'pi', 'gemini'];

export const appliesTo = (probe: Pick<Probe, 'agents' | 'except' | 'unsandboxed'>, subject: Subject) =>
  (probe.agents?.includes(subject.name) ?? true) &&
  !probe.except?.includes(subject.name) &&
  !(probe.unsandboxed && subject.sandboxed);
