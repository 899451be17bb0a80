import { namesOf, scriptOf } from './spare.js';
import type { ProcessInfo } from './table.js';

const LONGEST = 40;
/** File names that say nothing about the program, whose folder does. */
const ENTRY_POINT = /^(index|main|cli|__main__)$/;
const BUILD_FOLDER = /^(\.bin|bin|dist|lib|src|build|out|\.{0,2})$/;

/** What a person calls the process: vite and not node, postgres and not its title. It holds no argument but a script's name. */
export function knownName(one: Pick<ProcessInfo, 'name' | 'argv'>): string {
  const [first = '', second = '', third = ''] = one.argv;
  const [, program = '', script] = one.argv.length > 1 ? namesOf(one) : [];
  if (/^python/i.test(program) && second === '-m' && /^[\w.]+$/.test(third)) return third.slice(0, LONGEST);
  if (script === undefined) {
    // Node 24 names its process after its first thread.
    const name = one.name === 'MainThread' ? program || first.slice(first.lastIndexOf('/') + 1) : one.name;
    return name.split(' ')[0]?.slice(0, LONGEST) || one.name;
  }
  const stem = script.replace(/\.([cm]?[jt]s|py|rb|pl|sh)$/, '');
  const folders = (scriptOf(one.argv) ?? '').split(/[\\/]/).slice(0, -1);
  const inPackage = ENTRY_POINT.test(stem) && folders.includes('node_modules');
  const name = inPackage ? folders.findLast((folder) => !BUILD_FOLDER.test(folder)) : undefined;
  return (name ?? (folders.includes('node_modules') ? stem : script)).slice(0, LONGEST);
}
