import { logFault } from '../log/faults.js';
import { replaceIfHung } from '../ownership/hung-supervisor/replace.js';
import { HELPER_NAME } from '../platform/anchor.js';
import { berthPaths } from '../platform/paths.js';
import { retitle } from '../platform/title.js';

// The supervisor's watcher starts this, with the last heartbeat as the last argument.
const [pid = 0, start = 0, cpuMs = 0] = (process.argv.at(-1) ?? '').split(' ').map(Number);

retitle(HELPER_NAME);
replaceIfHung(berthPaths(), { pid, start, cpuMs }).catch((error: unknown) =>
  logFault('examining a silent supervisor', error),
);
