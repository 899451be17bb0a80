import { system } from './source.js';
export const { anonymousMemory } = system.resources;
