import { system } from './source.js';
export const { isNeighbour } = system.processes;
