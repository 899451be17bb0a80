import type { Delivery, Identity } from '../../../system/types.js';

/** A process that a kill by name must not reach. */
export interface LeftAlone {
  pid: number;
  name: string;
  /** Completes "it is …". */
  whose: string;
}

/** A process that has ended is in neither list. */
export interface Reach {
  within: Identity[];
  leftAlone: LeftAlone[];
}

export type Deliveries = [pid: number, delivery: Delivery][];
