import { appendFileSync, closeSync, existsSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { BerthError } from '../../system/errors.js';
import { ensureDirectory } from '../../system/files.js';
import { readAssignments, readsOf } from './assignments.js';
import type { Statement } from './parse.js';
import { explainFailure, MAX_FILE_BYTES, readEnvFile, toBytes } from './read.js';
import { type EditOptions, type Repair, reviseEnvFile } from './repair.js';

const NAME = /^[A-Za-z_][A-Za-z0-9_]*$/;
// Linux starts no program whose environment has a longer NAME=VALUE, so such an export would fail every call.
const MAX_VARIABLE_BYTES = 131_071;
// Assigning to one of these is an error in bash.
const READ_ONLY = /^(?:E?UID|PPID|BASHOPTS|SHELLOPTS|BASH_VERSINFO)$/;

/** Makes the file export these values. Running it again does not make the file grow. */
export function setInEnvFile(
  file: string,
  variables: Record<string, string | Uint8Array>,
  options: EditOptions = {},
): Repair {
  const lines = new Map(Object.entries(variables).map(([name, value]) => [name, exportLine(name, value)]));
  const added = [...lines.values()].join('');
  if (added.length > MAX_FILE_BYTES / 2) throw new BerthError('too-large', 'the values are too large. Set fewer.');
  try {
    if (!existsSync(file)) {
      ensureDirectory(dirname(file));
      closeSync(openSync(file, 'a', 0o600));
    }
    const result = reviseEnvFile(file, options, (statements) => [...lines].reduce(setVariable, statements));
    if (result.status !== 'deferred') return result;
    // An append is safe beside any writer, and the next edit removes the lines that it outdates.
    const content = readEnvFile(file);
    const tail = content.endsWith(added) ? '' : /(?:^|\n)$/.test(content.slice(-1)) ? added : `\n${added}`;
    if (tail) appendFileSync(file, tail, 'latin1');
    return { ...result, status: tail ? 'changed' : 'unchanged', bytesAfter: content.length + tail.length };
  } catch (error) {
    throw explainFailure(file, error);
  }
}

function exportLine(name: string, value: string | Uint8Array): string {
  const refuse = (message: string): never => {
    throw new BerthError('usage', message);
  };
  // A bad name is not repeated, since it is often a value that lost its name.
  if (!NAME.test(name)) refuse('a name must be letters, digits and _, and not start with a digit. Use NAME=VALUE.');
  if (READ_ONLY.test(name)) refuse(`${name} is read-only in the shell. Choose another name.`);
  if (typeof value !== 'string' && !(value instanceof Uint8Array)) refuse(`${name} has no value. Pass a string.`);
  const bytes = typeof value === 'string' ? toBytes(value) : Buffer.from(value).toString('latin1');
  if (bytes.includes('\0')) refuse(`${name} holds a NUL, which no variable can. Encode it, as base64 for one.`);
  if (name.length + 1 + bytes.length > MAX_VARIABLE_BYTES) {
    refuse(
      `${name} is over 128 KiB, which would stop every program from starting. Put it in a file, and set the path.`,
    );
  }
  // The agent decodes the file as UTF-8, and some shells drop a carriage return, so those bytes are spelled out.
  const isText = toBytes(Buffer.from(bytes, 'latin1').toString()) === bytes;
  const spell = (run: string): string => `'$'${Buffer.from(run, 'latin1').toString('hex').replace(/../g, '\\x$&')}''`;
  const quoted = bytes.replaceAll("'", `'\\''`).replace(isText ? /\r+/g : /[\r\x80-\xff]+/g, spell);
  return `export ${name}='${quoted}'\n`;
}

function setVariable(statements: Statement[], [name, line]: [string, string]): Statement[] {
  const ours: Statement = { text: line, assignments: readAssignments(line) };
  const mention = new RegExp(`\\b${name}\\b`);
  const isOwn = ({ assignments: found, text }: Statement): boolean =>
    text === line ||
    (found?.length === 1 && found[0]?.name === name && !!found[0].value && readsOf(found[0].value).length === 0) ||
    (!found && text.startsWith(`export ${name}='`) && /^export \w+='[^']*'\n$/.test(text));
  const reads = ({ assignments, text }: Statement): boolean =>
    assignments ? assignments.some(({ value }) => readsOf(value).includes(name)) : mention.test(text);
  const writes = ({ assignments, text }: Statement): boolean =>
    assignments ? assignments.some((assignment) => assignment.name === name) : mention.test(text);

  const last = statements.findLastIndex(writes);
  if (statements[last]?.text === line) return statements;
  // An old line stays while someone else's line reads it. One that a script might read is updated where it is.
  const outdated = new Set<number>();
  let [isRead, mayBeRead, updated] = [false, false, -1];
  for (let index = statements.length - 1; index >= 0; index--) {
    const statement = statements[index] as Statement;
    if (isOwn(statement)) {
      if (!isRead) outdated.add(index);
      if (!isRead && mayBeRead) updated = index;
      [isRead, mayBeRead] = [false, false];
    } else {
      isRead ||= reads(statement);
      mayBeRead ||= !statement.assignments;
    }
  }
  const kept = statements.flatMap((found, index) => (index === updated ? [ours] : outdated.has(index) ? [] : [found]));
  return [...kept, ...(kept.at(-1)?.text.endsWith('\n') === false ? [{ text: '\n', assignments: [] }] : []), ours];
}
