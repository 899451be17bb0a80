import { known } from './reading.js';
import * as sockets from './sockets.js';
export const listeningPorts = (pids: readonly number[], only?: number): sockets.Listeners =>
  known(sockets.listeningPorts(pids, only)) ?? { all: new Set(), byPid: new Map() };
