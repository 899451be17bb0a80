// Where the output of kept commands goes. A file is found by name alone, so it can be read with no supervisor, and after the end.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { removeOldFiles, trimLog } from '../../base/log/output-files.js';
import type { Participant, Wish } from '../../engine/engine.js';
import { attempt, BerthError } from '../../system/errors.js';
import { shortHash } from '../../system/hash.js';
import type { KeptRecord } from './record.js';
import type { KeptStore } from './store.js';

type Subject = Pick<KeptRecord, 'name' | 'workspace'>;

const OUTPUT_LASTS_MS = 14 * 24 * 3600_000;
const TRIM_MS = { usual: 500, flooding: 20 } as const;
const FLOOD_LASTS_MS = 1000;

function fileStem(name: string): string {
  return name.replace(/[^\w.-]/g, '_');
}

/** The hash covers the name too, since some file systems do not tell `web` from `Web`. */
export function outputPath(state: string, { name, workspace }: Subject): string {
  return join(state, 'kept', `${fileStem(name)}@${shortHash(`${workspace}\0${name}`)}.log`);
}

/** The file of that name in this workspace, or else the only one elsewhere. */
export function findOutput(state: string, subject: Subject): string {
  const own = outputPath(state, subject);
  if (existsSync(own)) return own;
  const { name } = subject;
  const directory = join(state, 'kept');
  const files = attempt(() => readdirSync(directory)) ?? [];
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

function openOutputs(store: KeptStore): string[] {
  return store.all.flatMap(({ record }) => record.output ?? []);
}

export function removeOldOutput(state: string, store: KeptStore): void {
  const open = openOutputs(store);
  const isWanted = (file: string): boolean => !/\.log(\.1)?$/.test(file) || open.some((path) => file.startsWith(path));
  removeOldFiles(join(state, 'kept'), OUTPUT_LASTS_MS, isWanted);
}

/** Holds each output file to its bound between passes, and looks more often while one is being flooded. */
export function outputTrimmer(store: KeptStore): Participant {
  const { clock } = store.options.engine;
  let floodUntil = Number.NEGATIVE_INFINITY;
  return {
    claims: (): [] => [],
    poll(): Wish {
      const files = openOutputs(store);
      if (files.length === 0) return { urgency: 'none' };
      if (files.filter(trimLog).length > 0) floodUntil = clock.elapsed() + FLOOD_LASTS_MS;
      return { urgency: 'none', pollInMs: clock.elapsed() < floodUntil ? TRIM_MS.flooding : TRIM_MS.usual };
    },
  };
}
