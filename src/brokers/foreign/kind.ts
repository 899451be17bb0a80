import type { SpareRule } from '../../sessions/spare-list.js';

type Variables = Record<string, string | undefined>;

/** All that Berth knows about one tool that starts a broker of its own. */
export interface ForeignKind {
  /** Its name in `berth broker ls`. */
  name: string;
  /** Keeps the broker from ending with the session that started it. */
  spare: SpareRule;
  /** Reads a command line. Nothing unless it is this tool's broker. */
  recognise(argv: readonly string[]): { socket: string; directory: string } | undefined;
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
  /** If a client's line asks for that, the reply that the client expects. */
  answerShutdown(line: string): string | undefined;
  /** What a broker on this socket leaves behind. */
  leftovers(socket: string): { files: string[]; directory: string; log: string } | undefined;
}
