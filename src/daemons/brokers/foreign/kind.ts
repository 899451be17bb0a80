import type { SpareRule } from '../../../engine/spare-list.js';

type Variables = Record<string, string | undefined>;

/** One piece of work that a broker carries on with whether or not its client stays connected. */
export interface Turn {
  thread: string;
  id: string;
}

/** A client's line, if it is one that the relay must know about. */
export type ClientMessage =
  { type: 'shutdown'; reply: string } | { type: 'start-turn'; request: unknown; thread: string };

/** A broker's line, likewise. A reply names a thread only if the turn runs in another than the one asked for. */
export type BrokerMessage =
  | { type: 'reply'; request: unknown; busy: boolean; turn?: string; thread?: string }
  | { type: 'turn-began' | 'turn-ended'; turn: Turn };

/** All that Berth knows about one tool that starts a broker of its own. */
export interface ForeignKind {
  /** Its name in `berth broker ls`. */
  name: string;
  /** Keeps the broker from ending with the session that started it. */
  spare: SpareRule;
  /** Reads a command line. Nothing unless it is this tool's broker. */
  recognise(argv: readonly string[]): { socket: string; directory: string } | undefined;
  /** Whether a command line is that of a background job, which the tool itself ends with its session. */
  isJob(argv: readonly string[]): boolean;
  /** The directories in which the tool may keep its notes, when it runs with or under this environment. */
  roots(env: Variables): string[];
  /** The file in which it notes a workspace's broker, one directory below the root. */
  notePath(root: string, workspace: string): string;
  /** The address that a note names. */
  readNote(text: string): string | undefined;
  /** A note that sends the tool to this address, and gives it nothing to signal or delete besides. */
  writeNote(address: string): string;
  /** The line that makes the broker exit. */
  shutdown: string;
  /** The line that ends a turn, from any connection. */
  interrupt(turn: Turn): string;
  readClientLine(line: string): ClientMessage | undefined;
  readBrokerLine(line: string): BrokerMessage | undefined;
  /** The name of the child that does the broker's work. It runs before the broker listens, and is never restarted. */
  worker: string;
  /** What a broker on this socket leaves behind. */
  leftovers(socket: string): { files: string[]; directory: string; log: string } | undefined;
}
