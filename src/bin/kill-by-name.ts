// kill-by-name.cjs TOOL ARG..., which the stand-ins for pkill, killall and fuser run.

import { killByName } from '../guards/reach/kill-by-name.js';
import { retitle } from '../system/commands.js';

const [tool = '', ...args] = process.argv.slice(2);
// Otherwise this process would be the newest match for `node`, and for the pattern itself.
retitle('berth-signal');
killByName(tool, args).then((status) => process.exit(status));
