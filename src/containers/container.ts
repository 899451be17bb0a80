// What Berth needs to know of a container, from the JSON that `docker inspect` and `podman inspect` print.
import * as v from 'valibot';
import { asksToDetach } from '../engine/container-command.js';

export const SESSION_LABEL = 'berth.session';
export const COMMAND_LABEL = 'berth.command';
export const CLIENT_LABEL = 'berth.client';
export const PROJECT_LABEL = 'com.docker.compose.project';

const words = v.nullish(v.array(v.string()), []);
export const LabelsSchema = v.nullish(v.record(v.string(), v.string()), {});

const InspectedSchema = v.object({
  Id: v.pipe(v.string(), v.regex(/^[\da-f]{12,}$/)),
  Name: v.string(),
  Image: v.string(),
  Created: v.string(),
  ExecIDs: words,
  State: v.object({ Status: v.string(), StartedAt: v.string(), FinishedAt: v.string() }),
  Config: v.object({
    Image: v.string(),
    Labels: LabelsSchema,
    AttachStdout: v.optional(v.boolean(), false),
    Cmd: words,
    StopTimeout: v.nullish(v.number(), 0),
    /** Only podman has this. */
    CreateCommand: words,
  }),
  NetworkSettings: v.object({
    Ports: v.nullish(v.record(v.string(), v.nullable(v.array(v.object({ HostPort: v.string() })))), {}),
  }),
});
type Inspected = v.InferOutput<typeof InspectedSchema>;

export interface ComposeService {
  project: string;
  service: string;
  directory: string;
  /** Compose made it in place of an earlier container. */
  isReplacement: boolean;
}

export interface Container {
  id: string;
  name: string;
  image: string;
  imageId: string;
  /** Both are on the engine's clock. */
  createdAt: number;
  startedAt: number;
  /** The TCP ports that it publishes on the host. */
  ports: number[];
  /** The seconds that it asks for between its stop signal and KILL. It is 0 for the engine's default, and -1 for ever. */
  stopTimeout: number;
  /** Whether somebody's `exec` is running in it. */
  hasExec: boolean;
  /** What Berth's labels say, if it has them. */
  label?: { session: string; client: number };
  /** It was started by the labelled `run`, which stayed attached to it. */
  isAttached: boolean;
  compose?: ComposeService;
}

/** podman reports no container as attached, so its command line must tell. */
function ranAttached({ AttachStdout, CreateCommand, Cmd }: Inspected['Config']): boolean {
  if (CreateCommand.length === 0) return AttachStdout;
  const endsWithCommand = Cmd.length > 0 && Cmd.every((word, at) => word === CreateCommand.at(at - Cmd.length));
  return !asksToDetach(endsWithCommand ? CreateCommand.slice(0, -Cmd.length) : CreateCommand);
}

function composeServiceOf(labels: Record<string, string>): ComposeService | undefined {
  const project = labels[PROJECT_LABEL];
  if (project === undefined) return undefined;
  return {
    project,
    service: labels['com.docker.compose.service'] ?? '',
    directory: labels[`${PROJECT_LABEL}.working_dir`] ?? '',
    isReplacement: 'com.docker.compose.replace' in labels,
  };
}

/** Nothing for a container that has stopped, or whose JSON has another shape. */
export function runningContainer(json: unknown): Container | undefined {
  const parsed = v.safeParse(InspectedSchema, json);
  if (!parsed.success || !['running', 'paused', 'restarting'].includes(parsed.output.State.Status)) return undefined;
  const { Id, Name, Image, Created, ExecIDs, State, Config, NetworkSettings } = parsed.output;
  const { [SESSION_LABEL]: session, [COMMAND_LABEL]: command, [CLIENT_LABEL]: client } = Config.Labels;
  const published = Object.entries(NetworkSettings.Ports).flatMap(
    ([port, hosts]) => (port.endsWith('/tcp') && hosts) || [],
  );
  const compose = composeServiceOf(Config.Labels);
  // One that has finished once was started again by somebody else than its `run`.
  const isFirstRun = Date.parse(State.FinishedAt) <= 0;
  return {
    id: Id,
    name: Name.replace(/^\//, ''),
    image: Config.Image,
    imageId: Image,
    createdAt: Date.parse(Created),
    startedAt: Date.parse(State.StartedAt),
    ports: [...new Set(published.map(({ HostPort }) => Number(HostPort)))].filter(Boolean).sort((a, b) => a - b),
    stopTimeout: Config.StopTimeout,
    hasExec: ExecIDs.length > 0,
    label: session && Number(client) > 0 ? { session, client: Number(client) } : undefined,
    isAttached: command === 'run' && !compose && isFirstRun && ranAttached(Config),
    compose,
  };
}
