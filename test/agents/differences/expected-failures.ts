import type { Way } from './observe.js';
import type { Probe } from './probe.js';

/** A difference that is not Berth's job. The suite fails when one stops showing, so that its entry is taken out. */
export interface ExpectedFailure extends Pick<Probe, 'agents' | 'unsandboxed'> {
  fault: string;
  /** A clean-up that weighs evidence of use. */
  cure: 'evidence';
  aspect: RegExp;
  /** Defaults to every way with Berth. */
  ways?: Way[];
  /** In this way the fault shows in some runs only, so the other ways must tell when it is cured. */
  unsteadyBy?: Way;
}

type Fault = Omit<ExpectedFailure, 'cure'>;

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
  ...OF_THE_CLEAN_UP.map((fault) => ({ ...fault, cure: 'evidence' as const })),
];
