import * as v from 'valibot';
import { type Checked, OPERATIONS, type OperationName } from '../base/protocol/operations.js';
import { BerthError } from '../system/errors.js';
import type { Caller, Handlers } from './services/service.js';

export function isOperation(name: string): name is OperationName {
  return Object.hasOwn(OPERATIONS, name);
}

/** An error names the field but never its value, which could be a secret. */
export function checkParams<Output>(schema: v.GenericSchema<unknown, Output>, params: unknown): Output {
  const parsed = v.safeParse(schema, params, { abortEarly: true });
  if (parsed.success) return parsed.output;
  const field = String(parsed.issues[0].path?.[0]?.key ?? 'params');
  throw new BerthError('invalid', `the request's ${field} is not valid. Check it against Berth's docs.`);
}

export function dispatch<Name extends OperationName>(
  handlers: Handlers,
  name: Name,
  params: unknown,
  caller: Caller,
): unknown {
  const schema: v.GenericSchema = OPERATIONS[name].takes;
  return handlers[name](checkParams(schema, params) as Checked<Name>, caller);
}
