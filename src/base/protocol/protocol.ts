import type { Socket } from 'node:net';
import type { BerthErrorCode } from '../../system/errors.js';

/** Raised only when an existing operation changes meaning. A supervisor serves every version up to its own. */
export const PROTOCOL_VERSION = 1;
export const MAX_REQUEST_BYTES: number = 8 * 1024 * 1024;

/** One line of JSON each way. */
export interface Request {
  v: number;
  id: number;
  op: string;
  /** Used only where the kernel can't name the peer. */
  pid: number;
  params: unknown;
  /** The client has BERTH_DEBUG=1, and asks the supervisor to trace its decisions too. */
  debug?: true;
  /** The client will read no answer, so the supervisor hangs up without one. */
  leaving?: true;
}

export interface Reply {
  id?: number;
  result?: unknown;
  /** The code `unsupported` means that the supervisor is older than the client. */
  error?: { code: BerthErrorCode; message: string };
  /** Sent unasked before a requested exit, so that clients do not start another. */
  goodbye?: true;
}

export interface SupervisorStatus {
  pid: number;
  version: string;
  protocol: number;
  startedAt: string;
  sessions: number;
  /** What enforces the caps: `cgroup`, `job` or `watchdog`. */
  protection: string;
  /** Why that level. */
  reason: string;
}

/** Calls `onLine` for each line. A peer that sends a longer one than `limit` bytes is cut off. */
export function readLines(socket: Socket, limit: number, onLine: (line: string) => void): void {
  let pending: Buffer[] = [];
  let size = 0;
  socket.on('data', (chunk: Buffer) => {
    for (let from = 0; from < chunk.length && !socket.destroyed; ) {
      const end = chunk.indexOf(10, from);
      const piece = chunk.subarray(from, end < 0 ? chunk.length : end);
      pending.push(piece);
      size += piece.length;
      if (size > limit) socket.destroy();
      if (size > limit || end < 0) return;
      const line = Buffer.concat(pending).toString();
      pending = [];
      size = 0;
      from = end + 1;
      onLine(line);
    }
  });
}
