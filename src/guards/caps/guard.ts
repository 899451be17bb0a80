import type { Finding } from '../../engine/containment/containment.js';
import type { Action, Guard } from '../guard.js';

function actionFor({ session, unit, breach, mustStop, kernelKilled }: Finding): Action {
  if (unit && mustStop) return { do: 'stop', unit, cause: { kind: 'cap', breach }, kernelKilled };
  return { do: 'report-cap', session: session.id, unit, breach };
}

/** Stops what has passed a fixed limit on memory or tasks. How a breach is found depends on the machine's containment. */
export const capsGuard: Guard = {
  name: 'the fixed caps',
  initial: undefined,
  judge: ({ inspection: { findings, headroom } }) => ({ actions: findings.map(actionFor), headroom }),
};
