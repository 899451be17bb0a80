/** One command of a pipeline or list: its words without their quotes, and the operator that follows it. */
export interface SimpleCommand {
  words: string[];
  operator: string;
}

const OPERATOR = /&&|\|\||\|&?|;;?|&(?!>)|[\n()]/y;
const REDIRECTION = /\d?(?:<<<|<<-?|[<>]&|>>|>\||<>|[<>])(?!\()|&>>?/y;
const WORD_ENDS = ' \t\r\n;&|()<>';

function matchAt(pattern: RegExp, script: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.exec(script)?.[0];
}

function indexOrEnd(script: string, wanted: string, from: number): number {
  const found = script.indexOf(wanted, from);
  return found < 0 ? script.length : found;
}

/** The position after the parenthesis that closes the one at `start`. */
function skipParentheses(script: string, start: number): number {
  let position = start;
  for (let depth = 0; position < script.length; ) {
    const character = script[position++];
    if (character === '(') depth++;
    else if (character === ')' && --depth === 0) break;
  }
  return position;
}

/** Reads at least one character. A substitution is left as `$`, so that its word matches no name. */
function readWord(script: string, start: number): { word: string; end: number } {
  let word = '';
  let position = start;
  let inDoubleQuotes = false;
  while (position < script.length) {
    const character = script.charAt(position++);
    if (script[position] === '(' && (inDoubleQuotes ? '$' : '$<>=').includes(character)) {
      word += character === '=' ? '=' : '$';
      position = skipParentheses(script, position);
    } else if (character === '`' || (character === "'" && !inDoubleQuotes)) {
      const close = indexOrEnd(script, character, position);
      word += character === '`' ? '$' : script.slice(position, close);
      position = close + 1;
    } else if (character === '\\') word += script.charAt(position++).replace('\n', '');
    else if (character === '"') inDoubleQuotes = !inDoubleQuotes;
    else if (!inDoubleQuotes && position - 1 > start && WORD_ENDS.includes(character))
      return { word, end: position - 1 };
    else word += character;
  }
  return { word, end: position };
}

/** The position after the line that ends a here-document. */
function skipHereDocument(script: string, start: number, delimiter: string): number {
  let position = start;
  while (position < script.length) {
    const end = indexOrEnd(script, '\n', position);
    const line = script.slice(position, end);
    position = end + 1;
    if (line.trim() === delimiter) break;
  }
  return position;
}

/**
 * Splits a shell script in one pass, leaving out comments, redirections and here-documents. It only has to make a
 * record read well: every word is checked before it is stored, so a script that is misread gives nothing away.
 */
export function splitScript(script: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  let words: string[] = [];
  let redirection: string | undefined;
  const delimiters: string[] = [];
  for (let position = 0; position < script.length; ) {
    const operator = matchAt(OPERATOR, script, position);
    const nextRedirection = matchAt(REDIRECTION, script, position);
    if (' \t\r'.includes(script.charAt(position))) position++;
    else if (script.startsWith('\\\n', position)) position += 2;
    else if (script[position] === '#') position = indexOrEnd(script, '\n', position);
    else if (operator) {
      position += operator.length;
      if (words.length > 0) commands.push({ words, operator });
      words = [];
      if (operator !== '\n') continue;
      for (const delimiter of delimiters.splice(0)) position = skipHereDocument(script, position, delimiter);
    } else if (nextRedirection) {
      redirection = nextRedirection;
      position += redirection.length;
    } else {
      const { word, end } = readWord(script, position);
      if (redirection === undefined) words.push(word);
      else if (/^\d?<<-?$/.test(redirection)) delimiters.push(word);
      redirection = undefined;
      position = end;
    }
  }
  if (words.length > 0) commands.push({ words, operator: '' });
  return commands;
}
