// The program that an agent's hooks or plugin run. It has the supervisor serve them, so that no Node need start.
import type { Shim } from '../system/call-helper.js';

export function hookShim(agent: string): Shim {
  return { path: `integrations/${agent}/berth-hook`, fields: { role: 'hook', agent } };
}
