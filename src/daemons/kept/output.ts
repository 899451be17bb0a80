// Where the output of kept commands goes. A file is found by name alone, so it can be read with no supervisor, and after the end.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { removeOldFiles } from '../../base/log/output-files.js';
import { BerthError } from '../../system/errors.js';
import { listIfPresent } from '../../system/files.js';
import { shortHash } from '../../system/hash.js';
import type { KeptRecord } from './record.js';
import type { KeptStore } from './store.js';

type KeptName = Pick<KeptRecord, 'name' | 'workspace'>;

const OUTPUT_LASTS_MS = 14 * 24 * 3600_000;

function fileStem(name: string): string {
  return name.replace(/[^\w.-]/g, '_');
}

/** The hash covers the name too, since some file systems do not tell `web` from `Web`. */
export function outputPath(state: string, { name, workspace }: KeptName): string {
  return join(state, 'kept', `${fileStem(name)}@${shortHash(`${workspace}\0${name}`)}.log`);
}

/** The file of that name in this workspace, or else the only one elsewhere. */
export function findOutput(state: string, wanted: KeptName): string {
  const own = outputPath(state, wanted);
  if (existsSync(own)) return own;
  const { name } = wanted;
  const directory = join(state, 'kept');
  const files = listIfPresent(directory);
  const [found, rival] = files.filter((file) => file.startsWith(`${fileStem(name)}@`) && file.endsWith('.log'));
  if (rival) {
    throw new BerthError('ambiguous', `several other workspaces have output of ${name}. Name one with --workspace.`);
  }
  if (found) return join(directory, found);
  throw new BerthError(
    'not-found',
    `there is no output of ${name}. Berth has it only for what \`berth keep -- CMD\` started. Find the name with \`berth ps\`.`,
  );
}

export function removeOldOutput(state: string, store: KeptStore): void {
  const open = [...store.all.map(({ record }) => record), ...store.ended.all].flatMap(({ output }) => output ?? []);
  const isWanted = (file: string): boolean => !/\.log(\.1)?$/.test(file) || open.some((path) => file.startsWith(path));
  removeOldFiles(join(state, 'kept'), OUTPUT_LASTS_MS, isWanted);
}
