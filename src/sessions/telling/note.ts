// The words that an agent's model is given about Berth.
import { BLOCK_SIZE, startsBlock } from '../ports/blocks.js';

const NAMES_SHOWN = 5;
const PORTS_SHOWN = 3;
const LONGEST_NAME = 40;
const UNLESS_NAMED = 'unless the user or the project names a port.';

export interface StoppedProgram {
  name: string;
  ports: readonly number[];
}

export interface NoteFacts {
  /** The first of the work tree's ports, and whether the session's calls are known to have it in BERTH_PORT. */
  port?: { first: number; isExported: boolean };
  stopped: readonly StoppedProgram[];
}

/** A program chooses its own name. As one plain word, that can't pass for markup, a file to attach or an instruction. */
function quoteName(name: string): string {
  return `"${[...name.replace(/[^\p{L}\p{N}._+-]+/gu, '_')].slice(0, LONGEST_NAME).join('')}"`;
}

function describeProgram({ name, ports }: StoppedProgram): string {
  const shown = ports.slice(0, PORTS_SHOWN).map((port) => `:${port}`);
  return shown.length > 0 ? `${quoteName(name)} (${shown.join(',')})` : quoteName(name);
}

function describePorts({ first, isExported }: NonNullable<NoteFacts['port']>): string {
  // The user chose this one, and nothing says that the nine after it are free.
  if (!startsBlock(first)) return `This work tree's own port is ${first}. Use it for a server, ${UNLESS_NAMED}`;
  const variable = isExported ? ', and $BERTH_PORT holds the first' : '';
  return (
    `This work tree's own ports are ${first} to ${first + BLOCK_SIZE - 1}${variable}. ` +
    `Use them for servers, ${UNLESS_NAMED}`
  );
}

/** The words can stay in a system prompt long after the model has started a server again, so `when` dates them. */
export function describeStopped(stopped: readonly StoppedProgram[], when: string): string {
  const names = [...new Set(stopped.map(describeProgram))];
  const more = names.length > NAMES_SHOWN ? ' and more' : '';
  return `Stopped ${when}: ${names.slice(0, NAMES_SHOWN).join(', ')}${more}. Start again what you need.`;
}

/** At most 120 words, on one line. */
export function writeNote(facts: NoteFacts): string {
  return [
    'Berth supervises this session. Background processes that you start are stopped when the session ends.',
    'If the user wants one to stay, start it with `berth keep -- COMMAND`. `berth ps` lists what is running.',
    ...(facts.port ? [describePorts(facts.port)] : []),
    ...(facts.stopped.length > 0 ? [describeStopped(facts.stopped, 'before this conversation was resumed')] : []),
  ].join(' ');
}
