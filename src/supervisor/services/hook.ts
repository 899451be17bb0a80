// Serves agents' hooks, so that they need no Node of their own.
import type { HookCall } from '../../agents/adapter.js';
import { AGENTS } from '../../agents/index.js';
import type { OperationName, Result } from '../../base/protocol/operations.js';
import { isInLogin } from '../../system/anchor.js';
import { BerthError, errorCode } from '../../system/errors.js';
import { encodeFields } from '../../system/helper-fields.js';
import { isSandboxed } from '../../system/processes.js';
import { variablesFrom } from '../../system/variables.js';
import { dispatch } from '../dispatch.js';
import { isOwnNamespace, whileWorking } from '../helper-line.js';
import type { Context, Handlers, Operations } from './service.js';

const LEFT = 'left-supervisor';

function within<Outcome>(timeoutMs: number, work: Promise<Outcome>): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new BerthError('timeout', 'the supervisor is still at work.')), timeoutMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export function hookOperations(
  { protection }: Context,
  handlers: () => Omit<Handlers, `daemon.${string}`>,
): Operations<'hook.run'> {
  return {
    async 'hook.run'({ argv: [name, ...args], env, cwd, namespace, input }, caller): Promise<string> {
      const agent = AGENTS.find((one) => one.name === name);
      // A hook names the files to repair, so one in a sandbox must do that with its own rights.
      if (!agent || !isOwnNamespace(namespace) || isSandboxed(caller.pid)) return encodeFields({});
      // An agent that is moved out of a login's cgroup needs an anchor, which only a process in there can start.
      if (protection.level === 'cgroup' && isInLogin(caller.pid)) return encodeFields({});
      const call: HookCall = {
        args,
        input,
        pid: caller.pid,
        env: variablesFrom(env),
        cwd,
        ask<Name extends OperationName>(op: Name, params: unknown, timeoutMs: number): Promise<Result<Name>> {
          const answer = async (): Promise<unknown> => dispatch(handlers() as Handlers, op, params, caller);
          return within(timeoutMs, answer() as Promise<Result<Name>>);
        },
        leaveSupervisor(): void {
          throw new BerthError(LEFT, 'this hook needs a process of its own.');
        },
        isInSupervisor: true,
      };
      try {
        const hook = await agent.loadHook();
        return encodeFields({ output: (await whileWorking(caller, hook(call))) ?? '' });
      } catch (error) {
        if (errorCode(error) === LEFT) return encodeFields({});
        throw error;
      }
    },
  };
}
