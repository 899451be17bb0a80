// A Windows process gets one line, which most programs split by the C runtime's rules.

/** Backslashes are special only before a quote, and the closing quote counts. */
function quoteWith(word: string, quote: string): string {
  return `"${word.replace(/\\+("|$)|"/g, (run) => (run.endsWith('"') ? run.slice(0, -1).repeat(2) + quote : run + run))}"`;
}

export function quoteArgument(word: string): string {
  return /^[^\s"]+$/.test(word) ? word : quoteWith(word, '\\"');
}

/**
 * For a batch file, whose line cmd.exe reads first. A doubled quote keeps it inside the quotes, where only % is
 * special. Each % is followed by an empty slice of %cd%, so that it can't open a variable's name.
 */
export function quoteBatchArgument(word: string): string {
  return /^[\w#$*+./:?@-]+$/.test(word) ? word : quoteWith(word, '""').replaceAll('%', '%%cd:~,%');
}

export function splitCommandLine(line: string): string[] {
  // The program's name has no escapes.
  const [head = '', quotedName, bareName] = /^\s*(?:"([^"]*)"?|(\S*))/.exec(line) ?? [];
  const words = head ? [quotedName ?? bareName ?? ''] : [];
  let word: string | undefined;
  let quoted = false;
  for (const [token, slashes = '', quotes] of line.slice(head.length).matchAll(/(\\*)("+)|\\+|[ \t]+|[^\\" \t]+/g)) {
    if (quotes) {
      word = (word ?? '') + '\\'.repeat(slashes.length >> 1) + '"'.repeat(slashes.length % 2);
      for (let left = quotes.length - (slashes.length % 2); left > 0; left--) {
        if (quoted && left > 1) {
          word += '"';
          left--;
        } else quoted = !quoted;
      }
    } else if (quoted || !/^[ \t]/.test(token)) word = (word ?? '') + token;
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}
