/** What the supervisor answers about containers. */

interface NamedContainer {
  name: string;
  ports: number[];
}

/** What became of an ended session's containers. */
export interface ContainerReport {
  stopped: NamedContainer[];
  /** `reason` follows the name in a sentence. */
  staying: (NamedContainer & { reason: string })[];
  /** The engines that have yet to answer. */
  silent: string[];
}
