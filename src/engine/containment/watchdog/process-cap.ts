import { DEFAULT_CALL_TASKS } from '../../../base/config/sections/limits.js';
import { system } from '../../../system/source.js';

const PER_USER: number | undefined = system.resources.processesPerUser?.();

/**
 * macOS allows a user as few as 1,333 processes, so a storm would fill that table long before it reached the cap on
 * tasks. A call may have half of them, and more in proportion if its cap on tasks was raised.
 */
export function processCap(callTasks: number, perUser: number | undefined = PER_USER): number | undefined {
  return perUser && Math.floor((perUser / 2) * Math.max(1, callTasks / DEFAULT_CALL_TASKS));
}
