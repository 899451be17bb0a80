import type { Driver } from '../driver.js';
import type { World } from '../model/world.js';

/** Something that happens on the machine, also between two steps of the supervisor. It does nothing if it can't. */
export interface MachineAction {
  weight: number;
  run(world: World): void;
}

/** Something that is asked of the supervisor, and so happens only between its other operations. */
export interface Request {
  weight: number;
  run(world: World, driver: Driver): Promise<void>;
}
