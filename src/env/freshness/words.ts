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

/** Every way to take one option from each list in turn. Past the limit the word counts as unknown, which ends the work. */
function combine(lists: string[][]): string[] {
  let results = [''];
  for (const [at, options] of lists.entries()) {
    const overflows = results.length * options.length > MAX_EXPANSIONS;
    if (overflows && lists.slice(at + 1).some((later) => later.length > 1)) return [UNKNOWN];
    results = limited(results.flatMap((start) => options.map((option) => start + option)));
  }
  return results;
}

function expandBraces(text: string): string[] {
  // The odd pieces are the lists between braces.
  const pieces = text.split(/\{([^{},]*,[^{}]*)\}/);
  return combine(pieces.map((piece, at) => (at % 2 ? limited(piece.split(',')) : [piece])));
}

/** Every text that a word may stand for. */
export function expandWord(word: string, bindings: Bindings): string[] {
  const lists: string[][] = [];
  for (const [part, quoted, escaped, braced, fallback, bare] of word.replace(/^~(?=\/|$)/, '${HOME}').matchAll(PART)) {
    const name = braced ?? bare;
    const bound = name === undefined ? undefined : bindings.get(name);
    let options = [quoted ?? escaped ?? (part === '"' ? '' : part)];
    if (fallback !== undefined) options = [...(bound ?? []), ...expandWord(fallback, bindings)];
    else if (/^[$`]/.test(part)) options = bound ?? [UNKNOWN];
    lists.push(options);
  }
  return limited(combine(lists).flatMap(expandBraces));
}

/** Pipes, terminals and kernel state: no user edits these. */
export function isVirtual(path: string): boolean {
  return /^\/(dev(?!\/shm\/)|proc|sys)\//.test(path);
}
