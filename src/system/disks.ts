import { system } from './source.js';

export { spaceAt } from './disk-space.js';
export type { Space } from './disk-types.js';
export { mountOf } from './mounts.js';
export const { disks } = system;
