import type { Rule } from '../../base/protocol/messages/env-rules.js';
import { spellingKey } from '../../system/variables.js';
import { includesName, isInternal, isLibraryPath, isNeverImported, isPath, matchesAny } from '../names.js';
import type { EnvRequest } from '../request.js';

export interface Policy {
  /** The rule that keeps Berth from supplying this name, if there is one. */
  refusal(name: string): Rule | undefined;
  /** Whether the shell's value replaces another that the launch has. */
  prefersShell(name: string): boolean;
}

/** `fromTerminal` says that the launch comes from a shell that has run the current start-up files. */
export function policyOf(
  { settings, without, withheld, noEnv, parent, earlier }: EnvRequest,
  fromTerminal: boolean = false,
): Policy {
  const listed = [...settings.names, ...settings.required];
  const passed = parent && new Set(parent.passed.map(spellingKey));
  const isListed = (name: string): boolean => !isPath(name) && matchesAny(listed, name);
  const refusal = (name: string): Rule | undefined => {
    if (matchesAny(without, name)) return 'without';
    if (noEnv) return 'no-env';
    if (fromTerminal && !isListed(name)) return 'terminal';
    // A pattern such as `LD_*` is no decision to preload a library.
    if (isNeverImported(name) || (isInternal(name) && !includesName(listed, name))) return 'internal';
    if (matchesAny(settings.exclude, name)) return 'excluded';
    // A pattern such as `*_KEY` is no decision to pay by the token.
    if (includesName(withheld, name) && !includesName(listed, name)) return 'withheld';
    const comesWithPath = isLibraryPath(name) && matchesAny(listed, 'PATH');
    if (settings.import === 'listed' && !matchesAny(listed, name) && !comesWithPath) return 'unlisted';
    return passed && !passed.has(spellingKey(name)) ? 'parent' : undefined;
  };
  // A launch's value that was the shell's too is nobody's choice, so a refresh keeps the two alike.
  const wasCurrent = (name: string): boolean => includesName(earlier?.passed ?? [], name);
  return { refusal, prefersShell: (name): boolean => isListed(name) || wasCurrent(name) };
}
