import { earlierCommand } from '../calls/calls.js';
import type { Session } from '../session.js';

/** The model can run `berth stop` too. */
const ADVICE = 'Unless you ran that, the user did: ask before you start it again.';

/**
 * Says in a call's output that it was stopped on request, since the model would take the signal for a crash and try
 * again. If the call has returned already, the session's next call says so.
 */
export function tellOfRequestedStop({ calls }: Session, number: number, extent: 'whole' | 'part'): void {
  const call = calls.all.get(number);
  if (!call) return;
  if (call.wrapper) {
    const subject = extent === 'whole' ? 'this command' : 'a process of this command';
    calls.explainEnd(call, `berth: ${subject} was stopped with \`berth stop\`. ${ADVICE}`, extent);
  } else {
    calls.leaveLine(
      `berth: a background process of ${earlierCommand(call)} was stopped with \`berth stop\`. ${ADVICE}`,
    );
  }
}
