import type { Engine } from '../../engine/engine.js';
import { identityKey, isAlive } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';

/** `berth run` reports its agent's end at once, so polling matters only for an agent that has no launcher. */
const POLL_MS = 400;

/** Notices that an agent may have ended: by an event where the system has one, and otherwise by polling. */
export class AgentWatch {
  /** What ends each watch, by identity key. It is absent where the process has to be polled. */
  readonly #watches = new Map<string, { agent: Identity; stop: (() => void) | undefined }>();
  #heardExit = false;
  #polledAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly engine: Pick<Engine, 'source' | 'clock' | 'pollIn'>) {}

  /** How long until `hasNews` must be asked again. Nothing if every agent's end is an event. */
  get pollInMs(): number | undefined {
    return [...this.#watches.values()].some(({ stop }) => !stop) ? POLL_MS : undefined;
  }

  /** From now on it watches these processes and no others. */
  follow(agents: readonly Identity[]): void {
    const wanted = new Map(agents.map((agent) => [identityKey(agent), agent]));
    for (const [key, { stop }] of this.#watches) {
      if (wanted.has(key)) continue;
      stop?.();
      this.#watches.delete(key);
    }
    for (const [key, agent] of wanted) if (!this.#watches.has(key)) this.#watch(key, agent);
  }

  hasNews(): boolean {
    const { source, clock } = this.engine;
    const heard = this.#heardExit;
    this.#heardExit = false;
    if (heard || clock.elapsed() - this.#polledAt < POLL_MS / 2) return heard;
    this.#polledAt = clock.elapsed();
    return [...this.#watches.values()].some(({ agent, stop }) => !stop && !isAlive(agent, source));
  }

  #watch(key: string, agent: Identity): void {
    const stop = this.engine.source.watchExit?.(agent, () => {
      // The event only hurries the next pass, which decides for itself. Until then the process is polled.
      this.#watches.set(key, { agent, stop: undefined });
      this.#heardExit = true;
      this.engine.pollIn(0);
    });
    this.#watches.set(key, { agent, stop });
  }
}
