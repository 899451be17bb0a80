// Works out how to reach the very engine that a command used, whatever the user selects afterwards.
import { existsSync, statSync } from 'node:fs';
import { basename, isAbsolute, join, resolve } from 'node:path';
import * as v from 'valibot';
import { parseJson } from '../base/text/json.js';
import { type Flag, roleOf } from '../engine/container-command.js';
import { catching, DENIED, MISSING } from '../system/errors.js';
import { readText } from '../system/files.js';
import type { Note } from './note.js';

export const AddressSchema = v.object({
  /** The real docker or podman. */
  program: v.pipe(v.string(), v.regex(/^\/(.*\/)?(docker|podman)$/)),
  flags: v.array(v.string()),
  env: v.record(v.string(), v.string()),
  /** podman's default connection at the time, if the command named none. It is empty if there was none. */
  connection: v.optional(v.string()),
});
export type Address = v.InferOutput<typeof AddressSchema>;

const ENGINE_VARIABLES = /^(DOCKER_|CONTAINERS?_|XDG_|(HOME|SSH_AUTH_SOCK|STORAGE_DRIVER)$)/;
const PATH_VARIABLES = /_(CONFIG|CERT_PATH|SSHKEY|CONF|CONF_OVERRIDE)$/;

const DockerConfigSchema = v.object({ currentContext: v.string() });
const PodmanConnectionsSchema = v.object({ Connection: v.object({ Default: v.string() }) });

function readJson<Value>(file: string, schema: v.GenericSchema<unknown, Value>): Value | undefined {
  const parsed = v.safeParse(schema, parseJson(readText(file)));
  return parsed.success ? parsed.output : undefined;
}

function changedSince(file: string, time: number): boolean {
  return (catching([...MISSING, ...DENIED], () => statSync(file).mtimeMs) ?? 0) > time;
}

function connectionsFile({ XDG_CONFIG_HOME, HOME = '' }: Address['env']): string {
  return join(XDG_CONFIG_HOME ?? join(HOME, '.config'), 'containers', 'podman-connections.json');
}

function defaultConnection(env: Address['env']): string {
  return readJson(connectionsFile(env), PodmanConnectionsSchema)?.Connection.Default ?? '';
}

/** Nothing if the user may have selected another context since the command began. */
function contextAt(time: number, flags: readonly Flag[], env: Address['env']): string | undefined {
  const given = flags.findLast(({ name }) => name === '--config')?.value;
  const folder = given ?? env.DOCKER_CONFIG ?? join(env.HOME ?? '', '.docker');
  const file = join(folder, 'config.json');
  if (changedSince(file, time) && existsSync(join(folder, 'contexts'))) return undefined;
  return readJson(file, DockerConfigSchema)?.currentContext || 'default';
}

/** The command's flags that bear on its engine. Nothing if it has one that Berth does not know. */
function engineFlags({ flags, composeFlags, directory }: Note): Flag[] | undefined {
  const given = [
    ...flags.filter((flag) => roleOf(flag) !== 'other'),
    ...composeFlags.filter((flag) => roleOf(flag) === 'engine'),
  ];
  if (!given.every(roleOf)) return undefined;
  return given.map((flag) =>
    roleOf(flag) === 'path' ? { ...flag, value: resolve(directory, flag.value ?? '') } : flag,
  );
}

/** Nothing if Berth can't be sure of the engine, which it then never contacts. */
export function addressOf(note: Note): Address | undefined {
  const { program, directory, at } = note;
  const flags = engineFlags(note);
  if (!flags || !isAbsolute(directory) || !v.is(AddressSchema.entries.program, program)) return undefined;
  const env = Object.fromEntries(
    Object.entries(note.env)
      .filter(([name]) => ENGINE_VARIABLES.test(name))
      .map(([name, value]) => [name, PATH_VARIABLES.test(name) ? resolve(directory, value) : value]),
  );
  const address = {
    program,
    flags: flags.map(({ name, value }) => (value === undefined ? name : `${name}=${value}`)),
    env,
  };
  if (flags.some((flag) => roleOf(flag) === 'engine')) return address;
  if (basename(program) === 'podman') {
    if (env.CONTAINER_HOST || env.CONTAINER_CONNECTION) return address;
    return changedSince(connectionsFile(env), at) ? undefined : { ...address, connection: defaultConnection(env) };
  }
  if (env.DOCKER_HOST || env.DOCKER_CONTEXT) return address;
  const context = contextAt(at, flags, env);
  return context ? { ...address, env: { ...env, DOCKER_CONTEXT: context } } : undefined;
}

/** Naming a connection would turn a local podman into a remote one, so Berth waits until the default is the same again. */
export function stillLeadsThere({ connection, env }: Address): boolean {
  return connection === undefined || connection === defaultConnection(env);
}
