// A quote that is never closed runs to the end. Otherwise each later quote would start another search for one.
const QUOTED = /'([^']*)'?|"([^"\\]*(?:\\.[^"\\]*)*)"?|\\(.)/gs;

const ENDING = ' && pwd -P >| ';

function unquote(word: string): string {
  return word.replace(QUOTED, (_, single?: string, double?: string, escaped?: string) => {
    return single ?? escaped ?? double?.replace(/\\(["\\$`])/g, '$1') ?? '';
  });
}

/** A Bash call is `source SNAPSHOT … ENV FILES … && eval COMMAND … && pwd -P >| FILE`. Only COMMAND may be shown. */
export function unwrapScript(given: string): string | undefined {
  // For a shell prefix of the user's, the whole script is quoted once more.
  const isQuoted = /['"]$/.test(given) && given.includes(ENDING) && !given.replace(QUOTED, '').includes(ENDING);
  const script = isQuoted ? unquote(given) : given;
  const end = script.lastIndexOf(ENDING);
  if (end < 0) return undefined;
  // The last one is never before the command's own, so nothing of the env files can follow it.
  const start = script.lastIndexOf('&& eval ', end);
  return start < 0 ? '' : unquote(script.slice(start + '&& eval '.length, end).replace(/ \\?< \/dev\/null$/, ''));
}
