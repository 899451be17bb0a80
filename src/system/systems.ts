import { createRequire } from 'node:module';
import type * as Darwin from './darwin/index.js';
import { packagePath } from './package.js';
import type * as Win32 from './win32/index.js';

export type Windows = typeof Win32;
export type Job = Win32.Job;

/** Each back end but Linux's is a bundle of its own, so that no system parses another's code. */
function loadOn<BackEnd>(platform: NodeJS.Platform): BackEnd | undefined {
  if (process.platform !== platform) return undefined;
  return createRequire(import.meta.url)(packagePath('dist', `${platform}.cjs`));
}

export const macos: typeof Darwin | undefined = loadOn('darwin');
export const windows: Windows | undefined = loadOn('win32');
