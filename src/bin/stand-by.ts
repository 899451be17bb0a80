// `berth hook launch NEED`, which a launcher runs when it can't get an answer from a supervisor.
import { standBy } from '../launch/stand-by.js';
import { HELPER_NAME } from '../system/anchor.js';
import { retitle } from '../system/commands.js';
import { errorMessage } from '../system/errors.js';
import { encodeFields } from '../system/helper-fields.js';
import { say } from '../system/printable.js';

retitle(HELPER_NAME);
standBy(process.argv[4] ?? '').then(
  (fields) => process.stdout.write(encodeFields(fields), () => process.exit(0)),
  (error: unknown) => say(errorMessage(error)),
);
