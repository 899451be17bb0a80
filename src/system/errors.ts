// biome-ignore format: the codes are grouped by kind
export type BerthErrorCode =
  | 'usage' | 'invalid' | 'unsupported' | 'too-large'
  | 'not-found' | 'ambiguous' | 'exists' | 'taken' | 'not-a-file' | 'changed' | 'unwritable' | 'unsafe'
  | 'refused' | 'declined' | 'sandboxed' | 'foreign'
  | 'unavailable' | 'unreachable' | 'disconnected' | 'timeout' | 'version-conflict' | 'left-supervisor'
  | 'joining' | 'no-agent' | 'agent' | 'stopping' | 'stopped' | 'survived' | 'stuck'
  | 'failed' | 'start-failed' | 'backoff' | 'spawn' | 'engine' | 'unknown-shell' | 'internal';

/** A failure that the user can act on: the message names the cause and ends with the next step. */
export class BerthError extends Error {
  override readonly name: string = 'BerthError';

  /** `code` is stable, for programs. The code `usage` makes the command exit with 2, and any other with 1. */
  constructor(
    readonly code: BerthErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** macOS and Windows are bundles of their own, with a copy of this module, so the event goes by way of the process. */
const SWALLOWED_FAULT = 'berth:swallowed-fault';
const events: NodeJS.EventEmitter = process;

/** The listener hears of each error that was swallowed though nobody expected it. */
export function onSwallowedFault(listener: (error: unknown) => void): void {
  events.on(SWALLOWED_FAULT, listener);
}

/** The system's error codes. `SyntaxError` stands for text that does not parse. */
export type Expected = readonly (`E${Uppercase<string>}` | 'SyntaxError')[];

/** No such file or process. */
export const MISSING: Expected = ['ENOENT', 'ENOTDIR', 'ESRCH'];
/** Another user's, or forbidden by a sandbox. */
export const DENIED: Expected = ['EACCES', 'EPERM', 'EROFS'];
export const DISK_FULL: Expected = ['ENOSPC', 'EDQUOT'];

/** Every way in which a path can fail to lead to a file that this user may read. */
export const UNREACHABLE: Expected = [...MISSING, ...DENIED, 'ELOOP', 'ENAMETOOLONG'];

function isAmong(error: unknown, expected: Expected): boolean {
  return (expected as readonly unknown[]).includes(error instanceof SyntaxError ? 'SyntaxError' : errorCode(error));
}

/** Gives nothing if the operation fails in one of the expected ways, and throws any other error. */
export function catching<T>(expected: Expected, operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (isAmong(error, expected)) return undefined;
    throw error;
  }
}

/** Like `catching`, for work that must go on whatever happens. The supervisor logs any other error with its stack. */
export function bestEffort<T>(expected: Expected, operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (!isAmong(error, expected)) events.emit(SWALLOWED_FAULT, error);
    return undefined;
  }
}
