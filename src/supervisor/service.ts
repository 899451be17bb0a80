import type { AlertBoard } from '../alerts/board.js';
import type { Config } from '../base/config/parse.js';
import type { Checked, OperationName, Result } from '../base/protocol/operations.js';
import type { Containers } from '../containers/life-cycle.js';
import type { Pool } from '../daemons/brokers/pool.js';
import type { Level } from '../engine/containment/containment.js';
import type { Environments } from '../env/environments.js';
import type { Recorder } from '../reports/recorder.js';
import type { SessionParts } from '../sessions/parts.js';
import type { Paths } from '../system/paths.js';
import type { Guards } from './guarding/guards.js';
import type { Participants, SupervisorParticipant } from './participants.js';
import type { Scheduler } from './scheduler.js';

/** What the services share. */
export interface Context {
  paths: Paths;
  config(): Config;
  engine: Scheduler;
  participants: Participants;
  alerts: AlertBoard;
  recorder: Recorder;
  sessions: SessionParts;
  pool: Pool;
  guards: Guards;
  containers: Containers;
  environments: Environments;
  /** What enforces the caps on this machine, and why it is no better. */
  protection: { level: Level; reason: string };
}

export interface Caller {
  /** From the kernel where it can tell. */
  pid: number;
  /** False once it has hung up. */
  connected(): boolean;
  /** Sends a further result for the same request. Only the call helper expects one. */
  send(result: string): void;
}

export type Handlers = {
  [Name in OperationName]: (params: Checked<Name>, caller: Caller) => Result<Name> | Promise<Result<Name>>;
};

/** One capability's part of the protocol, with any hooks that it needs. */
export interface Service<Name extends OperationName = never> extends SupervisorParticipant {
  operations: Pick<Handlers, Name>;
}
