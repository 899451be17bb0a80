import type { Answer, Source } from './answer.js';
import { isPath } from './names.js';
import type { Variables } from './request.js';

/** On Windows a new terminal's variables come from the registry, and reading it is quicker than checking a cache. */
export function registrySource(read: () => Variables): Source {
  return async (): Promise<Answer> => ({
    values: new Map(Object.entries(read()).map(([name, value]) => [isPath(name) ? 'PATH' : name, value])),
    unusable: new Map(),
    stamps: new Map(),
    origins: new Map(),
    rcFile: 'your account, with `setx NAME VALUE`',
    instant: true,
  });
}
