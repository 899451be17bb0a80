import { system } from './source.js';
export const { mayHoldSocket } = system.descriptors;
