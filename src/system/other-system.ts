import { createRequire } from 'node:module';
import type { System } from './interface/system.js';
import { packagePath } from './package.js';

const HAS_OWN_BUNDLE: readonly NodeJS.Platform[] = ['darwin', 'win32'];

/**
 * This system, unless it is Linux. The others are bundles of their own, so that no system parses another's code. Linux's
 * parts are imported one by one, so that a bundle holds only those that it uses.
 */
export const otherSystem: System | undefined = HAS_OWN_BUNDLE.includes(process.platform)
  ? createRequire(import.meta.url)(packagePath('dist', `${process.platform}.cjs`)).system
  : undefined;

/**
 * One part of this system. A bundle that imports a part and never uses it may drop it.
 * @__NO_SIDE_EFFECTS__
 */
export function partOfSystem<Name extends keyof System>(name: Name, onLinux: System[Name]): System[Name] {
  return otherSystem ? otherSystem[name] : onLinux;
}
