// The words that an agent's model is given about Berth.
import { BLOCK_SIZE, startsBlock } from '../ports/blocks.js';

const NAMES_SHOWN = 5;
const PORTS_SHOWN = 3;
const LONGEST_NAME = 40;
const UNLESS_NAMED = 'unless the user or the project names a port.';

export interface Program {
  name: string;
  ports: readonly number[];
}

export interface NoteFacts {
  /** The first of the work tree's ports. */
  port?: number;
  stopped: readonly Program[];
  /** What earlier sessions of the workspace have left running. */
  running?: readonly Program[];
  /** Nothing of this session stays unless it is kept. */
  stopsAll?: boolean;
}

/** A program chooses its own name. As one plain word, that can't pass for markup, a file to attach or an instruction. */
function quoteName(name: string): string {
  return `"${[...name.replace(/[^\p{L}\p{N}._+-]+/gu, '_')].slice(0, LONGEST_NAME).join('')}"`;
}

function describeProgram({ name, ports }: Program): string {
  const shown = ports.slice(0, PORTS_SHOWN).map((port) => `:${port}`);
  return shown.length > 0 ? `${quoteName(name)} (${shown.join(',')})` : quoteName(name);
}

/** It names no variable, since Claude Code's allow rules refuse a command that has one in a headless run. */
function describePorts(first: number): string {
  // The user chose this one, and nothing says that the nine after it are free.
  if (!startsBlock(first)) return `This work tree's own port is ${first}. Use it for a server, ${UNLESS_NAMED}`;
  return `This work tree's own ports are ${first} to ${first + BLOCK_SIZE - 1}. Use them for servers, ${UNLESS_NAMED}`;
}

function listOf(programs: readonly Program[]): string {
  const names = [...new Set(programs.map(describeProgram))];
  return names.slice(0, NAMES_SHOWN).join(', ') + (names.length > NAMES_SHOWN ? ' and more' : '');
}

/** The words can stay in a system prompt long after the model has started a server again, so `when` dates them. */
export function describeStopped(stopped: readonly Program[], when: string): string {
  return `Stopped ${when}: ${listOf(stopped)}. Start again what you need.`;
}

export function describeRunning(running: readonly Program[]): string {
  return `Running here from earlier, to reuse: ${listOf(running)}.`;
}

/** At most 120 words, on one line. */
export function writeNote({ port, stopped, running = [], stopsAll }: NoteFacts): string {
  return [
    'Berth supervises this session.',
    stopsAll
      ? 'Background processes that you start are stopped when the session ends.'
      : 'When it ends, idle background processes are stopped. Servers in use linger, `nohup` jobs run on while they work, and other jobs get limited time.',
    'If the user wants one to stay, start it with `berth keep -- COMMAND`. `berth ps` lists what is running.',
    ...(port ? [describePorts(port)] : []),
    ...(stopped.length > 0 ? [describeStopped(stopped, 'before this conversation was resumed')] : []),
    ...(running.length > 0 ? [describeRunning(running)] : []),
  ].join(' ');
}
