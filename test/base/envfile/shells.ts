import { spawnSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compact } from '../../../src/base/envfile/compact.js';
import { type Dialect, parse, render } from '../../../src/base/envfile/parse.js';
import { which } from '../../support/box.js';

export const SHELLS = ['bash', 'zsh'] as const;
const START = { PATH: '/usr/bin:/bin', HOME: '/nonexistent', A: 'inherited' };

export function repaired(text: string, dialect: Dialect = 'bash'): string {
  return render(compact(parse(text, dialect).statements));
}

/** The environment that a program gets after each script, as latin1. One shell runs them all, each in a subshell. */
export function environmentsAfter(shell: string, scripts: string[]): Record<string, string>[] {
  const dir = mkdtempSync(join(tmpdir(), 'scripts'));
  const lines = scripts.map((script, index) => {
    writeFileSync(join(dir, `${index}.sh`), script, 'latin1');
    return `(. ./${index}.sh >/dev/null 2>&1; /usr/bin/env -0); printf 'END\\0'`;
  });
  writeFileSync(join(dir, 'all.sh'), lines.join('\n'));
  const options = { cwd: dir, env: START, encoding: 'latin1', maxBuffer: 2 ** 28 } as const;
  const { stdout } = spawnSync(which(shell), ['-f', 'all.sh'], options);
  const all: Record<string, string>[] = [{}];
  for (const entry of stdout.split('\0').slice(0, -2)) {
    const name = entry.split('=', 1)[0];
    if (entry === 'END') all.push({});
    else if (!['_', 'PWD', 'OLDPWD'].includes(name)) all.at(-1)[name] = entry.slice(name.length + 1);
  }
  if (all.length !== scripts.length) throw new Error(`${shell} ran ${all.length} of ${scripts.length} scripts`);
  return all;
}

export function environmentOf(shell: string, file: string): Record<string, string> {
  return environmentsAfter(shell, [`. '${file}'`])[0];
}

export function inLookupOrder({ PATH, ...rest }: Record<string, string>) {
  return { ...rest, PATH: PATH === undefined ? PATH : [...new Set(PATH.split(':'))] };
}
