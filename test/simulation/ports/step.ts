import type { World } from '../model/world.js';

/** Thrown out of the step at which the supervisor is killed, and out of every later one. */
export class Crash extends Error {}

export interface Port {
  world: World;
  /** Called before each read, write and signal. The machine may move on in it, and the supervisor may crash. */
  step(): void;
}

/** Makes each of these methods one step. */
export function stepped<Methods extends object>({ step }: Port, methods: Methods): Methods {
  const entries = Object.entries(methods).map(([key, method]) => [
    key,
    (...args: unknown[]) => {
      step();
      return method(...args);
    },
  ]);
  return Object.fromEntries(entries);
}
