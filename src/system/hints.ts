import { host } from './host.js';
export const { stopHint, portHint } = host;
