// Just enough of the shells' common syntax to guess paths. A wrong guess costs one needless `stat`.

/** Stands for a part of a word that only running the shell would tell. */
export const UNKNOWN = '\0';
const MAX_EXPANSIONS = 32;
const MAX_PATH = 1024;

const TOKEN =
  /#.*|\$\((?=<|cat )|`|(?:"(?:\\.|[^"\\])*"|'[^']*'|\$\{[^}]*\}|\$\((?!<|cat )[^)]*\)|\\.|[^\s;&|<>()`])+|[;&|<>()]/g;
const PART =
  /'([^']*)'|\\(.)|"|\$\{(\w+)(?::?[-=]([^}]*))?\}|\$(?:env[:.])?(\w+)|\$\{[^}]*\}|\$\([^)]*\)|[$`]|[^'"\\$`]+|./g;

/** Every value that a name may have. */
export type Bindings = Map<string, string[]>;

export function splitLine(line: string): string[] {
  return (line.match(TOKEN) ?? []).filter((token) => !token.startsWith('#'));
}

export function limited(values: string[]): string[] {
  const unique = [...new Set(values.map((value) => (value.length > MAX_PATH ? UNKNOWN : value)))];
  return unique.length > MAX_EXPANSIONS ? [...unique.slice(0, MAX_EXPANSIONS - 1), UNKNOWN] : unique;
}

function expandBraces(text: string): string[] {
  const [, before, options, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(text) ?? [];
  if (options === undefined) return [text];
  const tails = expandBraces(after ?? '');
  return limited(options.split(',').flatMap((option) => tails.map((tail) => before + option + tail)));
}

/** Every text that a word may stand for. */
export function expandWord(word: string, bindings: Bindings): string[] {
  let results = [''];
  for (const [part, quoted, escaped, braced, fallback, bare] of word.replace(/^~(?=\/|$)/, '${HOME}').matchAll(PART)) {
    const name = braced ?? bare;
    const bound = name === undefined ? undefined : bindings.get(name);
    let options = [quoted ?? escaped ?? (part === '"' ? '' : part)];
    if (fallback !== undefined) options = [...(bound ?? []), ...expandWord(fallback, bindings)];
    else if (/^[$`]/.test(part)) options = bound ?? [UNKNOWN];
    results = limited(results.flatMap((start) => options.map((option) => start + option)));
  }
  return limited(results.flatMap(expandBraces));
}

/** Pipes, terminals and kernel state: no user edits these. */
export function isVirtual(path: string): boolean {
  return /^\/(dev(?!\/shm\/)|proc|sys)\//.test(path);
}
