import { known } from './reading.js';
import * as sockets from './sockets.js';
export const countClients = (paths: readonly string[]): Map<string, number> | undefined =>
  known(sockets.countClients(paths));
