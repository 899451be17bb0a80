import type { Way } from './observe.js';
import { type Probe, SURVIVE_A_KILLED_SHELL } from './probe.js';

/** A difference that is not Berth's job. The suite fails when one stops showing, so that its entry is taken out. */
export interface ExpectedFailure extends Pick<Probe, 'agents' | 'unsandboxed'> {
  fault: string;
  /** A native program in place of the sh wrapper, or a clean-up that weighs evidence of use. */
  cure: 'native helper' | 'evidence';
  aspect: RegExp;
  /** Defaults to every way with Berth. */
  ways?: Way[];
  /** In this way the fault shows in some runs only, so the other ways must tell when it is cured. */
  unsteadyBy?: Way;
}

type Fault = Omit<ExpectedFailure, 'cure'>;

const FOUND_BY_NODE = /: an ancestor has node_modules in its arguments because of Berth$/;

const OF_THE_WRAPPER: Fault[] = [
  { fault: 'An exported function is lost', aspect: /^result: an exported function$|: variable BASH_FUNC_module%%$/ },
  { fault: 'A variable with a dot in its name is lost', aspect: /: variable app\.mode$/ },
  {
    fault: "An MCP server loses settings whose names are not a shell's",
    aspect: /^MCP server: variable (x-api-key|spring\.profiles\.active)$/,
    agents: ['claude'],
  },
  {
    fault: 'pgrep -f finds the wrapper',
    aspect: /^result: a search for a process by its arguments$/,
    unsandboxed: true,
  },
  {
    fault: 'pkill -f node finds the wrapper',
    aspect: FOUND_BY_NODE,
    agents: ['codex', 'opencode', 'pi', 'gemini'],
    unsandboxed: true,
  },
  { fault: 'pkill -f node finds the wrapper and the agent', aspect: FOUND_BY_NODE, agents: ['claude'], ways: ['run'] },
  {
    fault: 'A second quoting makes a long command too long',
    aspect: /^(result: a heredoc with 7,200 quotes|file: quotes)$/,
    agents: ['claude'],
  },
  {
    fault: 'kill 0 in a call also stops its setsid server',
    aspect: /^result: a server after its call's kill 0$/,
    agents: SURVIVE_A_KILLED_SHELL,
    unsandboxed: true,
  },
  {
    fault: 'A death by a signal reaches the agent as an exit status',
    aspect: /^result: a shell that dies of /,
    agents: ['claude', 'gemini'],
  },
  { fault: "The shell's $0 loses its folder", aspect: /^result: the shell's name$/, agents: ['gemini'] },
  {
    fault: "A signal to the call's group reaches its shell twice",
    aspect: /^result: a signal to the call's own group$/,
    agents: ['claude', 'codex', 'opencode', 'pi'],
    unsandboxed: true,
  },
  {
    fault: "The call's shell does not lead its group, so kill -- -$$ fails",
    aspect: /^result: the call's group, named by its shell's pid$/,
    unsandboxed: true,
  },
];

const OF_THE_CLEAN_UP: Fault[] = [
  { fault: 'A notify program is cut short', aspect: /^afterwards: Codex's notify/, agents: ['codex'] },
  { fault: 'An async end hook is cut short', aspect: /^afterwards: an async end hook$/, agents: ['claude'] },
  {
    fault: "An end hook's worker is cut short",
    aspect: /^afterwards: a worker that an end hook/,
    agents: ['claude', 'gemini'],
  },
  {
    fault: "A start hook's worker is stopped under its client",
    aspect: /^afterwards: a start hook's TCP worker/,
    unsteadyBy: 'direct',
    agents: ['claude', 'codex', 'gemini'],
  },
  { fault: 'postgres is stopped in mid-transaction', aspect: /^afterwards: postgres/, agents: ['claude'] },
  { fault: "The user's pm2 app is stopped", aspect: /^afterwards: the user's app in a pm2/, agents: ['claude'] },
  { fault: 'redis is killed while it saves', aspect: /^afterwards: a redis/, agents: ['claude'] },
  { fault: "An ssh master's proxy is stopped", aspect: /^afterwards: an ssh master/, unsandboxed: true },
  {
    fault: "A job of the launching shell is taken for the agent's",
    aspect: /^afterwards: a job of the shell/,
    agents: ['claude'],
    ways: ['direct'],
  },
  {
    fault: "A filter on the agent's output is taken for the agent's",
    aspect: /^afterwards: a filter/,
    agents: ['claude'],
    ways: ['direct'],
  },
];

export const EXPECTED_FAILURES: ExpectedFailure[] = [
  ...OF_THE_WRAPPER.map((fault) => ({ ...fault, cure: 'native helper' as const })),
  ...OF_THE_CLEAN_UP.map((fault) => ({ ...fault, cure: 'evidence' as const })),
];
