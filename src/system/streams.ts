import type { Channel, Stream } from './types.js';

export const STANDARD_DESCRIPTORS: readonly Stream['fd'][] = [0, 1, 2];

/** The standard streams among each process's channels. The names of both ends make up the id. */
export function streamsAmong(channels: ReadonlyMap<number, readonly Channel[]>): Map<number, Stream[]> {
  const found = new Map<number, Stream[]>();
  for (const [pid, open] of channels) {
    const streams = STANDARD_DESCRIPTORS.flatMap((fd) =>
      open
        .filter((channel) => channel.fd === fd)
        .map(({ kind, end, farEnd = end }): Stream => ({ fd, kind, id: [end, farEnd].sort().join(' ') })),
    );
    if (streams.length > 0) found.set(pid, streams);
  }
  return found;
}
