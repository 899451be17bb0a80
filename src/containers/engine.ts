// All that Berth asks of an engine. It runs the user's own docker or podman, which knows about contexts, TLS and ssh.
import { basename, delimiter, dirname } from 'node:path';
import * as v from 'valibot';
import { parseJson } from '../base/text/json.js';
import { BerthError } from '../system/errors.js';
import { type Executed, execute } from '../system/execute.js';
import { systemPath } from '../system/host.js';
import { type Address, stillLeadsThere } from './address.js';
import { CLIENT_LABEL, type Container, LabelsSchema, runningContainer } from './container.js';

const ANSWER_MS = 20_000;
/** A stop is awaited for this long past the container's own timeout, since asking again would signal it again. */
const STOP_MS = 90_000;
const LONGEST_TIMEOUT_S = 24 * 3600;
/** More would overfill the buffer for a program's output. */
const INSPECTED_AT_ONCE = 25;

const ImagesSchema = v.array(v.object({ Config: v.nullish(v.object({ Labels: LabelsSchema })) }));

/** Each method that asks the engine rejects with the code `engine` if there is no good answer in time. */
export interface ContainerEngine {
  readonly name: 'docker' | 'podman';
  /** The running containers that have any of these labels, each given as `NAME` or `NAME=VALUE`. */
  list(labels: readonly string[]): Promise<Container[]>;
  /** `docker commit` copies a container's labels into the image, and so into everybody's containers from that image. */
  hasLabelsFromImage(container: Container): Promise<boolean>;
  /** By how many milliseconds the engine's clock is surely ahead of this machine's, as a virtual machine's can be. */
  clockLead(): Promise<number>;
  stop(container: Container): Promise<void>;
}

export class EngineProgram implements ContainerEngine {
  readonly name: 'docker' | 'podman';
  readonly #clientInImage = new Map<string, string | undefined>();

  constructor(private readonly address: Address) {
    this.name = basename(address.program) === 'podman' ? 'podman' : 'docker';
  }

  async list(labels: readonly string[]): Promise<Container[]> {
    const ids = new Set<string>();
    for (const label of labels) {
      const { status, stdout } = await this.#run(['ps', '--quiet', '--no-trunc', `--filter=label=${label}`]);
      if (status !== 0) throw this.#failure();
      for (const [id] of stdout.matchAll(/^[\da-f]{12,}$/gm)) ids.add(id);
    }
    const containers: Container[] = [];
    for (const rest = [...ids]; rest.length > 0; ) {
      const answer = await this.#inspect('container', rest.splice(0, INSPECTED_AT_ONCE), v.array(v.unknown()));
      containers.push(...answer.flatMap((json) => runningContainer(json) ?? []));
    }
    return containers;
  }

  async hasLabelsFromImage({ imageId, label }: Container): Promise<boolean> {
    if (!this.#clientInImage.has(imageId)) {
      const [image] = await this.#inspect('image', [imageId], ImagesSchema);
      this.#clientInImage.set(imageId, image?.Config?.Labels[CLIENT_LABEL]);
    }
    return this.#clientInImage.get(imageId) === String(label?.client);
  }

  async clockLead(): Promise<number> {
    // podman does not tell its time.
    if (this.name === 'podman') return 0;
    const asked = Date.now();
    const { stdout } = await this.#run(['info', '--format={{.SystemTime}}']);
    const time = Date.parse(stdout.trim());
    return Number.isNaN(time) ? 0 : Math.max(time - Date.now(), Math.min(time - asked, 0));
  }

  async stop({ id, stopTimeout }: Container): Promise<void> {
    const ownMs = 1000 * (stopTimeout < 0 ? LONGEST_TIMEOUT_S : Math.min(stopTimeout, LONGEST_TIMEOUT_S));
    const { status, stderr } = await this.#run(['stop', id], ownMs + STOP_MS);
    // One that ran with --rm may have gone by itself.
    if (status !== 0 && !/no such container/i.test(stderr)) throw this.#failure();
  }

  /** The status is 1 if one of them has just gone, and the others are printed all the same. */
  async #inspect<Value>(kind: string, ids: string[], schema: v.GenericSchema<unknown, Value>): Promise<Value> {
    const { status, stdout, stderr } = await this.#run([kind, 'inspect', ...ids]);
    const parsed = v.safeParse(schema, parseJson(stdout || '[]'));
    if (!parsed.success || (status !== 0 && !/no such|not known/i.test(stderr))) throw this.#failure();
    return parsed.output;
  }

  async #run(words: readonly string[], timeoutMs: number = ANSWER_MS): Promise<Executed> {
    const { program, flags, env } = this.address;
    if (!stillLeadsThere(this.address)) throw this.#failure();
    const PATH = [dirname(program), systemPath].join(delimiter);
    const result = await execute([program, ...flags, ...words], { ...env, PATH }, timeoutMs);
    if (result.status === null) throw this.#failure();
    return result;
  }

  /** What the program said is left out, because it can quote an address or a credential. */
  #failure(): BerthError {
    return new BerthError('engine', `${this.name} failed or did not answer in time. See \`${this.name} ps\`.`);
  }
}
