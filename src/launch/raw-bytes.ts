import type { Launch } from '../agents/adapter.js';
import { undecodable } from '../platform/inheritance.js';

function escaped(bytes: Buffer): string {
  return [...bytes].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
}

/** Node can pass on only UTF-8, so a file name or variable in another encoding goes escaped through sh. */
export function restoreBytes(launch: Launch): Launch {
  const damaged = (text: string): boolean => text.includes('\ufffd');
  if (!launch.argv.some(damaged) && !Object.values(launch.env).some(damaged)) return launch;
  const steps: string[] = [];
  // The x keeps sh from dropping a final newline.
  const decode = (name: string, from: string): number =>
    steps.push(`${name}=$(printf "\${${from}}x"); ${name}=\${${name}%x}`);

  const env = { ...launch.env };
  for (const [entry, bytes] of undecodable('environ')) {
    const [, name = '', value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(entry) ?? [];
    if (!name || env[name] !== value) continue;
    env[name] = escaped(bytes.subarray(name.length + 1));
    decode(name, name);
  }
  const originals = undecodable('cmdline');
  const words: string[] = [];
  const argv = launch.argv.map((word, index) => {
    const bytes = originals.get(word);
    if (bytes) decode(`berth_${index}`, String(index + 1));
    words.push(bytes ? `"$berth_${index}"` : `"\${${index + 1}}"`);
    return bytes ? escaped(bytes) : word;
  });
  if (steps.length === 0) return launch;
  return { ...launch, env, argv: ['/bin/sh', '-c', `${steps.join('\n')}\nexec ${words.join(' ')}`, 'berth', ...argv] };
}
