/** A failure that the user can act on: the message names the cause and ends with the next step. */
export class BerthError extends Error {
  override readonly name: string = 'BerthError';

  /** `code` is stable, for programs. The code `usage` makes the command exit with 2, and any other with 1. */
  constructor(
    readonly code: string,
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

const faultListeners: ((error: unknown) => void)[] = [];

/** The listener hears of each error that `attempt` swallowed and that can only be a fault in Berth. */
export function onSwallowedFault(listener: (error: unknown) => void): void {
  faultListeners.push(listener);
}

/** The system's refusals carry a code, and text that does not parse is a SyntaxError. */
function isExpected(error: unknown): boolean {
  return error instanceof SyntaxError || (errorCode(error) !== undefined && !(error instanceof TypeError));
}

/** For operations whose failure is an answer, such as reading a file of a process that may have gone. */
export function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (!isExpected(error)) for (const listener of faultListeners) listener(error);
    return undefined;
  }
}
