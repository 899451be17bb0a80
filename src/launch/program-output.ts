import type { Variables } from '../agents/adapter.js';
import { outputOf } from '../system/commands.js';

const PROGRAM_MS = 10_000;

/** Asks a program, such as `codex --help`, for a launch that Node prepares. */
export function outputInNode(argv: string[], env: Variables): string {
  return outputOf(argv, env, PROGRAM_MS);
}
