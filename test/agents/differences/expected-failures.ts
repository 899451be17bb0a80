import type { Way } from './observe.js';
import type { Probe } from './probe.js';

/** A difference that is not Berth's job. The suite fails when one stops showing, so that its entry is taken out. */
export interface ExpectedFailure extends Pick<Probe, 'agents' | 'unsandboxed'> {
  fault: string;
  aspect: RegExp;
  /** Defaults to every way with Berth. */
  ways?: Way[];
}

export const EXPECTED_FAILURES: ExpectedFailure[] = [];
