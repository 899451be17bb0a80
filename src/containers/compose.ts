// Compose's containers have none of Berth's labels. They are known by Compose's own, and by when they were created.
import { existsSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import * as v from 'valibot';
import { statIfPresent } from '../base/store/files.js';
import { readText } from '../system/files.js';
import { realPath } from '../system/paths.js';
import type { ComposeService, Container } from './container.js';
import type { Note } from './note.js';

const MOST_RUNS = 200;
const DEFAULT_FILES = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];

/** One Compose command of a session. Its times are on this machine's clock. */
export const ComposeRunSchema = v.object({
  pid: v.number(),
  directory: v.string(),
  /** Only if the command line named it. */
  project: v.optional(v.string()),
  from: v.number(),
  /** Absent while it runs. `seen` is false if no supervisor was watching, so that it may have ended much earlier. */
  end: v.optional(v.object({ at: v.number(), seen: v.boolean() })),
  /** How far the engine's clock was ahead, once that has been asked. */
  clockLead: v.optional(v.number()),
});
export type ComposeRun = v.InferOutput<typeof ComposeRunSchema>;

function firstFileIn(list: string | undefined): string | undefined {
  return list?.split(delimiter)[0];
}

/** The folder that Compose writes into its `working_dir` label. */
function projectDirectory({ directory, composeFlags, env }: Note): string {
  const given = (...names: string[]): string | undefined =>
    composeFlags.find(({ name, value }) => names.includes(name) && value !== '-')?.value;
  const named = given('--project-directory');
  if (named) return resolve(directory, named);
  const inEnvFile = /^\W*(?:export +)?COMPOSE_FILE *= *["']?([^"'\r\n]+)/m;
  const envPath = resolve(directory, given('--env-file') ?? '.env');
  // A secrets manager may serve it as a pipe. Reading that would block, and take what was meant for Compose.
  const envFile = (statIfPresent(envPath)?.isFile() && readText(envPath)?.replace(/^\s*#.*/gm, '')) || '';
  const file = given('-f', '--file') ?? firstFileIn(env.COMPOSE_FILE) ?? firstFileIn(inEnvFile.exec(envFile)?.[1]);
  if (file) return dirname(resolve(directory, file));
  for (let at = directory; dirname(at) !== at; at = dirname(at)) {
    if (DEFAULT_FILES.some((name) => existsSync(join(at, name)))) return at;
  }
  return directory;
}

/** A note is read again if the disk refused its record, so its run may be among these already. */
export function addComposeRun(runs: ComposeRun[], note: Note): ComposeRun[] {
  if (runs.some(({ pid, from }) => pid === note.pid && from === note.at)) return runs;
  const project = note.composeFlags.findLast(({ name }) => name === '-p' || name === '--project-name')?.value;
  const run = { pid: note.pid, directory: realPath(projectDirectory(note)), project, from: note.at };
  return [...runs, run].slice(-MOST_RUNS);
}

/** The run that was at work in this container's project when the container was created. */
export function runThatCreated({ compose, createdAt }: Container, runs: readonly ComposeRun[]): ComposeRun | undefined {
  if (!compose?.directory) return undefined;
  const directory = realPath(compose.directory);
  return runs.find((run) => {
    const time = createdAt - (run.clockLead ?? 0);
    const isInTime = time >= run.from && (!run.end || time <= run.end.at);
    return isInTime && run.directory === directory && (run.project ?? compose.project) === compose.project;
  });
}

export function serviceKey({ project, service }: ComposeService): string {
  return `${project}/${service}`;
}
