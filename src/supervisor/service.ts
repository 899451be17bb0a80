import * as v from 'valibot';
import type { Pool } from '../brokers/pool.js';
import type { Config } from '../config/parse.js';
import type { Environments } from '../env/environments.js';
import type { Level } from '../limits/containment.js';
import type { Paths } from '../platform/paths.js';
import type { SessionParts } from '../sessions/parts.js';
import { BerthError } from '../text/errors.js';
import type { Scheduler } from './scheduler.js';

/** What the services share. */
export interface Context {
  paths: Paths;
  config(): Config;
  engine: Scheduler;
  sessions: SessionParts;
  pool: Pool;
  environments: Environments;
  /** What enforces the caps on this machine, and why it is no better. */
  protection: { level: Level; reason: string };
}

export interface Caller {
  /** From the kernel where it can tell. */
  pid: number;
  /** False once it has hung up. */
  connected(): boolean;
}

export type Operation = (params: unknown, caller: Caller) => unknown;

/** One capability's part of the protocol. */
export interface Service {
  operations: Record<string, Operation>;
  /** While true, the supervisor does not exit for being idle. */
  busy?(): boolean;
  /** Writes all its records again, because the state directory was deleted. */
  restore?(): void;
  /** Takes over records that another supervisor wrote. Called at the start, and every few seconds. */
  recover?(): void;
  /** Before an orderly exit. Nothing may depend on it, since kill -9 skips it. */
  close?(): void;
}

/** An error names the field but never its value, which could be a secret. */
export function operation<Params>(
  schema: v.GenericSchema<unknown, Params>,
  handle: (params: Params, caller: Caller) => unknown,
): Operation {
  return (params, caller): unknown => {
    const parsed = v.safeParse(schema, params, { abortEarly: true });
    if (parsed.success) return handle(parsed.output, caller);
    const field = String(parsed.issues[0].path?.[0]?.key ?? 'params');
    throw new BerthError('invalid', `the request's ${field} is not valid. Check it against Berth's docs.`);
  };
}
