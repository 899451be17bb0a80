// What the command line and the supervisor both say of a process that is kept on request.
import { BerthError } from '../../system/errors.js';

export const ON_REQUEST = 'kept on request';

/** A name starts with a letter, so that it is never taken for a pid, a port or a flag. */
export function checkKeptName(name: string | undefined): void {
  if (name === undefined || /^[A-Za-z][\w.-]{0,63}$/.test(name)) return;
  throw new BerthError(
    'usage',
    `"${name}" can't be a name. Give a letter and then up to 63 letters, digits, dots, dashes or underscores.`,
  );
}
