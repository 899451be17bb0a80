import { host } from './host.js';
export const { readAccountVariables } = host;
export const terminalTemporaryDirectory = (): string | undefined => host.terminalTemporaryDirectory?.();
