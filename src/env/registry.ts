import type { Windows } from '../platform/systems.js';
import type { Answer, Source } from './answer.js';
import { isPath } from './names.js';

/** On Windows a new terminal's variables come from the registry, and reading it is quicker than checking a cache. */
export function registrySource(windows: Windows): Source {
  return async (): Promise<Answer> => ({
    values: new Map(
      Object.entries(windows.registryEnvironment()).map(([name, value]) => [isPath(name) ? 'PATH' : name, value]),
    ),
    unusable: new Map(),
    stamps: new Map(),
    origins: new Map(),
    rcFile: 'your account, with `setx NAME VALUE`',
    instant: true,
  });
}
