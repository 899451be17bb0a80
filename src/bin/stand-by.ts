// `berth hook launch NEED`, which a launcher runs when it can't get an answer from a supervisor.
import { text } from 'node:stream/consumers';
import type { LaunchRequest } from '../client/messages/helper-requests.js';
import { standBy } from '../launch/stand-by.js';
import { HELPER_NAME } from '../platform/anchor.js';
import { encodeFields } from '../platform/helper-fields.js';
import { retitle } from '../platform/title.js';
import { errorMessage } from '../text/errors.js';
import { say } from '../text/printable.js';

async function readRequest(): Promise<LaunchRequest> {
  return JSON.parse(await text(process.stdin)).params;
}

const need = process.argv[4] ?? '';
retitle(HELPER_NAME);
standBy(need, readRequest).then(
  (fields) => process.stdout.write(encodeFields(fields), () => process.exit(0)),
  (error: unknown) => say(errorMessage(error)),
);
