import { trace } from '../base/log/trace.js';
import { connectIfRunning } from '../base/protocol/connect.js';
import type { Params } from '../base/protocol/operations.js';
import { errorCode } from '../system/errors.js';
import { berthPaths } from '../system/paths.js';

/** The agent waits meanwhile. The supervisor has only just answered for the session, so it is busy at worst. */
const NOTE_WAIT_MS = 3000;

/** The note for a session's model. There is none if the config turns it off, or no supervisor vouches for the session. */
export async function askForNote(request: Params<'session.note'>): Promise<string | undefined> {
  try {
    const connection = await connectIfRunning(berthPaths());
    const answer = connection?.request('session.note', request, NOTE_WAIT_MS).finally(() => connection.close());
    return (await answer) ?? undefined;
  } catch (error) {
    trace('go without the note', { session: request.id, code: errorCode(error) });
    return undefined;
  }
}
