import type { Descriptors } from './interface/descriptors.js';
import { linuxDescriptors } from './linux/descriptors.js';
import { otherSystem } from './other-system.js';

export const descriptors: Descriptors = otherSystem?.descriptors ?? linuxDescriptors;
