import { logFault } from '../base/log/faults.js';
import { replaceIfHung } from '../engine/hung-supervisor/replace.js';
import { HELPER_NAME } from '../system/anchor.js';
import { retitle } from '../system/commands.js';
import { berthPaths } from '../system/paths.js';

// The supervisor's watcher starts this, with the last heartbeat as the last argument.
const [pid = 0, start = 0, cpuMs = 0] = (process.argv.at(-1) ?? '').split(' ').map(Number);

retitle(HELPER_NAME);
replaceIfHung(berthPaths(), { pid, start, cpuMs }).catch((error: unknown) =>
  logFault('examining a silent supervisor', error),
);
