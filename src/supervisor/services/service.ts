import type { Checked, OperationName, Result } from '../../base/protocol/operations.js';
import type { Level } from '../../engine/containment/containment.js';
import type { Environments } from '../../env/environments.js';
import type { SupervisorParticipant } from '../participants.js';
import type { SelfTest } from '../self-test.js';
import type { Wiring } from '../wiring.js';

/** What the services share. */
export interface Context extends Wiring {
  environments: Environments;
  selfTest: SelfTest;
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

/** One capability's part of the protocol. */
export type Operations<Name extends OperationName> = Pick<Handlers, Name>;

/** The same for a capability that needs hooks too. */
export interface Service<Name extends OperationName> extends SupervisorParticipant {
  operations: Operations<Name>;
}
