import { isUtf8 } from 'node:buffer';
import type { Launch } from '../agents/adapter.js';
import { undecodable } from '../platform/inheritance.js';

/** Linux allows 128 KiB for one argument or variable, and an escaped byte takes four. */
const PIECE_BYTES = 16 * 1024;

/** A format that makes printf write these bytes. Whole characters stay as they are, so that it is barely longer. */
function printfFormat(bytes: Buffer): string {
  const format = bytes.toString('latin1').replace(/[\xc2-\xf4][\x80-\xbf]{1,3}|[\x80-\xff%\\]/g, (found) => {
    const sequence = Buffer.from(found, 'latin1');
    if (sequence.length > 1 && isUtf8(sequence)) return found;
    return [...sequence].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  });
  return Buffer.from(format, 'latin1').toString();
}

/** Node can pass on only UTF-8, so a file name or variable in another encoding goes escaped through sh. */
export function restoreBytes(launch: Launch): Launch {
  const damaged = (text: string): boolean => text.includes('\ufffd');
  if (!launch.argv.some(damaged) && !Object.values(launch.env).some(damaged)) return launch;
  const env = { ...launch.env };
  const steps: string[] = [];
  /** The pieces travel in variables, because other users can read a command line. */
  const assign = (name: string, bytes: Buffer): void => {
    const pieces: string[] = [];
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
      const piece = `berth_piece_${steps.length}_${pieces.length}`;
      env[piece] = printfFormat(bytes.subarray(start, start + PIECE_BYTES));
      pieces.push(piece);
    }
    const format = pieces.map((piece) => `\${${piece}}`).join('');
    // The x keeps sh from dropping a final newline.
    steps.push(`${name}=$(printf -- "${format}x"); ${name}=\${${name}%x}; unset ${pieces.join(' ')}`);
  };

  for (const [entry, bytes] of undecodable('environ')) {
    const [, name = '', value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(entry) ?? [];
    if (!name || env[name] !== value) continue;
    env[name] = '';
    assign(name, bytes.subarray(name.length + 1));
  }
  const originals = undecodable('cmdline');
  const words: string[] = [];
  const argv = launch.argv.map((word, index) => {
    const bytes = originals.get(word);
    if (bytes) assign(`berth_${index}`, bytes);
    words.push(bytes ? `"$berth_${index}"` : `"\${${index + 1}}"`);
    return bytes ? '' : word;
  });
  if (steps.length === 0) return launch;
  // With thousands of arguments, the line that names them all is itself too long for one argument.
  assign('berth_words', Buffer.from(words.join(' ')));
  const script = `${steps.join('\n')}\neval "exec $berth_words"`;
  return { ...launch, env, argv: ['/bin/sh', '-c', script, 'berth', ...argv] };
}
