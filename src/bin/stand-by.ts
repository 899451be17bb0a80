// `berth hook launch NEED`, which a launcher runs when it can't get an answer from a supervisor.
import { text } from 'node:stream/consumers';
import { type Question, standBy } from '../launch/stand-by.js';
import { HELPER_NAME } from '../system/anchor.js';
import { retitle } from '../system/commands.js';
import { errorMessage } from '../system/errors.js';
import { encodeFields } from '../system/helper-fields.js';
import { say } from '../system/printable.js';

/** The launcher's request, and on a second line the supervisor's last error, if it gave one. */
async function readQuestion(): Promise<Question> {
  const [request = '', reply] = (await text(process.stdin)).split('\n');
  return { request: JSON.parse(request).params, complaint: reply ? JSON.parse(reply).error.message : undefined };
}

const need = process.argv[4] ?? '';
retitle(HELPER_NAME);
standBy(need, readQuestion).then(
  (fields) => process.stdout.write(encodeFields(fields), () => process.exit(0)),
  (error: unknown) => say(errorMessage(error)),
);
