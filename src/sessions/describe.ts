import { type CommandLine, readCommandLine, type Unwrap } from '../log/commands/command-line.js';
import { storedCommand } from '../log/commands/stored.js';

// These names are a bridge to src/log/commands for the callers that still use them. Both forms are the stored one.
export type { CommandLine as Sighting, Unwrap };
export { readCommandLine as sight, storedCommand as describe };

export function maskCommand(command: string, env: CommandLine['env'] = {}): string {
  return storedCommand({ argv: ['sh', '-c', command], env });
}
