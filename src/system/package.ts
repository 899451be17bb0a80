import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A file that ships in the package. */
export function packagePath(...parts: string[]): string {
  // The CommonJS bundles have a plain path here.
  const here = import.meta.url;
  const directory = dirname(here.startsWith('file:') ? fileURLToPath(here) : here);
  return join(directory, basename(directory) === 'dist' ? '..' : '../..', ...parts);
}
