// Ports are given in blocks of ten, from a range that lies below the ephemeral ports of Linux, macOS and Windows.
import { shortHash } from '../../system/hash.js';

export const BLOCK_SIZE = 10;
const FIRST_PORT = 20_000;
const BLOCKS = 1000;

/** A glob that matches the first port of every block. */
export const BLOCK_PATTERN = '2[0-9][0-9][0-9]0';

/** Syncthing, Vite's hot reload, Minecraft, RabbitMQ, CockroachDB, Sentinel, MongoDB and RethinkDB may start later. */
const WELL_KNOWN = [22_000, 24_678, 25_565, 25_672, 26_257, 26_379, 27_017, 28_015, 29_015];

export function startsBlock(port: number): boolean {
  return port >= FIRST_PORT && port < FIRST_PORT + BLOCKS * BLOCK_SIZE && port % BLOCK_SIZE === 0;
}

/**
 * The first port of a block that holds none of the `taken` ports. The search starts at a place that the workspace's
 * path decides, so two accounts seldom choose alike, and a lost store mostly gives the same ports again.
 */
export function chooseBlock(workspace: string, taken: Iterable<number>): number | undefined {
  const occupied = new Set([...taken, ...WELL_KNOWN].map((port) => port - (port % BLOCK_SIZE)));
  const start = Number.parseInt(shortHash(workspace), 36) % BLOCKS;
  for (let step = 0; step < BLOCKS; step++) {
    const port = FIRST_PORT + ((start + step) % BLOCKS) * BLOCK_SIZE;
    if (!occupied.has(port)) return port;
  }
  return undefined;
}
