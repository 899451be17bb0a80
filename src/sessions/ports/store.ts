import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { JsonFile } from '../../base/store/json-file.js';
import { known } from '../../system/reading.js';
import { listeningPorts } from '../../system/sockets.js';
import { chooseBlock, startsBlock } from './blocks.js';

/** Half of the blocks, so that a new workspace always has a choice. */
export const MOST_WORKSPACES = 500;

/** The workspace that was used last comes last. */
const PortFileSchema = v.object({
  version: v.literal(1),
  workspaces: v.array(v.object({ path: v.string(), port: v.pipe(v.number(), v.check(startsBlock)) })),
});

/** Remembers which block of ports each workspace has. */
export class PortStore {
  readonly #file: JsonFile<v.InferOutput<typeof PortFileSchema>>;
  /** Absent until the first use. On a full disk this is the only copy. */
  #ports: Map<string, number> | undefined;

  constructor(state: string) {
    this.#file = new JsonFile(join(state, 'ports.json'), PortFileSchema);
  }

  /**
   * The first of the workspace's ports. `running` has those of the running sessions by workspace, which hold even if
   * the file was lost. Nothing if every block is taken.
   */
  portOf(workspace: string, running: ReadonlyMap<string, number>): number | undefined {
    this.#ports ??= new Map(this.#file.read()?.workspaces.map(({ path, port }) => [path, port]));
    const ports = this.#ports;
    for (const [path, port] of running) ports.set(path, port);
    const port =
      ports.get(workspace) ?? chooseBlock(workspace, [...ports.values(), ...(known(listeningPorts([]))?.all ?? [])]);
    if (port === undefined) return undefined;
    ports.delete(workspace);
    if (ports.size >= MOST_WORKSPACES) {
      const unused = [...ports.keys()].filter((path) => !running.has(path));
      ports.delete(unused.find((path) => !existsSync(path)) ?? unused[0] ?? workspace);
    }
    ports.set(workspace, port);
    this.save();
    return port;
  }

  /** What the disk refuses is written at the next use. */
  save(): void {
    if (this.#ports) this.#file.write({ workspaces: [...this.#ports].map(([path, port]) => ({ path, port })) });
  }
}
