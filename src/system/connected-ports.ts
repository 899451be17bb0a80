import { known } from './reading.js';
import * as sockets from './sockets.js';
export const connectedPorts = (): Set<number> | undefined => known(sockets.connectedPorts());
