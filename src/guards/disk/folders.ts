import { dirname, sep } from 'node:path';

export function asFolder(path: string): string {
  return path.endsWith(sep) ? path : path + sep;
}

/** The innermost folder that holds all of these. */
export function commonFolder(folders: readonly string[]): string {
  return folders.reduce((common, folder) => {
    let outer = common;
    while (!asFolder(folder).startsWith(asFolder(outer)) && dirname(outer) !== outer) outer = dirname(outer);
    return outer;
  });
}
