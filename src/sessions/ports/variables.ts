// Which variables carry a session's port. A value that the user set always stays.
import * as v from 'valibot';
import type { Fields } from '../../system/helper-fields.js';
import { BLOCK_PATTERN, startsBlock } from './blocks.js';

export type Variables = Readonly<Record<string, string | undefined>>;

export const PORT_VARIABLE = 'BERTH_PORT';

/** The first of a session's ports, and the variables that Berth sets to it. */
export const PortGrantSchema = v.object({
  first: v.pipe(v.number(), v.integer()),
  names: v.array(v.pipe(v.string(), v.regex(/^\w+$/))),
});

/** The port that the user chose by setting BERTH_PORT. The start of a block was inherited from another session. */
export function chosenPort(env: Variables): number | undefined {
  const port = /^[1-9]\d*$/.test(env[PORT_VARIABLE] ?? '') ? Number(env[PORT_VARIABLE]) : undefined;
  return port !== undefined && port <= 65_535 && !startsBlock(port) ? port : undefined;
}

/** Whether the variable has a value of the user's. One that equals BERTH_PORT is another session's port. */
export function isUsersOwn(env: Variables, name: string): boolean {
  if (name === PORT_VARIABLE || !Object.hasOwn(env, name)) return false;
  return !env[PORT_VARIABLE] || env[name] !== env[PORT_VARIABLE];
}

/**
 * The call helper's fields that give each call the port. The agent's own variables may not do: it may have moved to
 * another work tree, joined late, or kept them from its commands.
 */
export function portFields({ first, names }: { first: number; names: readonly string[] }): Fields {
  return { port: first, port_name: names, port_pattern: BLOCK_PATTERN };
}
