import type { Descriptors } from './interface/descriptors.js';
import { linuxDescriptors } from './linux/descriptors.js';
import { partOfSystem } from './other-system.js';

export const descriptors: Descriptors = partOfSystem('descriptors', linuxDescriptors);
