import type { Delivery } from '../../../system/types.js';

/** What became of a process that the tool found. */
export type SignalResult = Delivery | 'left-alone';

export interface Printed {
  status: number;
  stdout: string;
  stderr: string;
}

/** What a search needs of the machine. */
export interface Tools {
  /** Runs a real tool with its messages in English. Nothing if it could not be run to its end. */
  capture(program: string, args: string[]): Printed | undefined;
  /** Runs a real tool with the caller's own output and error, and returns its status. */
  show(program: string, args: string[]): number;
  /** The stand-in's own processes, which the real tool would not have found since it would have been them. */
  standIn: readonly number[];
  /** Of these processes, the one that started last. */
  newestOf(pids: number[]): number | undefined;
}

/** What a tool would signal, found by the tool itself without a signal being sent. */
export interface Search {
  signal: NodeJS.Signals;
  pids: number[];
  /** Whether the tool returns only once those that it signalled have ended. */
  waits?: boolean;
  /** Prints what the tool prints before it sends any signal. */
  announce?(): void;
  /** What the tool prints afterwards, and its status. A process that has no result is not to be mentioned. */
  report(results: ReadonlyMap<number, SignalResult>): Printed;
}

/** One family's version of one tool. */
export interface ToolVersion {
  tool: string;
  /** Harmless arguments, and what only this version prints when it is given them. */
  recognisedBy: { args: string[]; output: RegExp };
  /** Nothing if the command sends no signal, has a flag that is not known here, or is one that the tool will refuse. */
  search(args: string[], tools: Tools): Search | undefined;
}

export const NOT_PERMITTED = 'Operation not permitted';

export function lines(texts: string[]): string {
  return texts.map((text) => `${text}\n`).join('');
}

export function withResult(
  pids: readonly number[],
  results: ReadonlyMap<number, SignalResult>,
  ...wanted: SignalResult[]
): number[] {
  return pids.filter((pid) => wanted.some((result) => results.get(pid) === result));
}
