import { errorCode } from './errors.js';
import type { Delivery } from './types.js';

/** For back ends only, straight after they have checked the identity. */
export function killByPid(pid: number, signal: NodeJS.Signals | 0): Delivery {
  // Zero and below would address whole groups.
  if (!(pid > 0)) return 'gone';
  try {
    process.kill(pid, signal);
    return 'sent';
  } catch (error) {
    return errorCode(error) === 'ESRCH' ? 'gone' : 'denied';
  }
}
