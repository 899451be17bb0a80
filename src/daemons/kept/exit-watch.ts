import type { Engine } from '../../engine/engine.js';
import { sameProcess } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';

/** Follows the process that stands for a kept entry, and then its heirs, to learn how the entry ended. */
export class ExitWatch {
  #watched: { process: Identity; read(): number | string | undefined; close(): void } | undefined;
  /** A server's workers may outlast its crash for a moment, and then end well. */
  #firstFailure: number | string | undefined;

  constructor(private readonly engine: Engine) {}

  /** The status, or the name of the signal. Null if the system can't tell, or no supervisor was watching. */
  get exit(): number | string | null {
    return this.#firstFailure ?? this.#watched?.read() ?? null;
  }

  follow(process: Identity): void {
    if (sameProcess(this.#watched?.process, process)) return;
    this.#firstFailure = this.exit || undefined;
    this.close();
    const { source } = this.engine;
    const status = source.watchExitStatus?.(process);
    const stopWaking = source.watchExit?.(process, () => this.engine.wake());
    const close = (): void => {
      status?.close();
      stopWaking?.();
    };
    this.#watched = { process, read: () => status?.read(), close };
  }

  close(): void {
    this.#watched?.close();
    this.#watched = undefined;
  }
}
