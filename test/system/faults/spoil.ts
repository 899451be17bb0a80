// Puts faults into a System object. It is bundled into a copy of the package.
import { CALLS, THROWS } from './calls.js';

export interface Fault {
  call: string;
  how: 'failure' | 'tenfold';
  /** Only this figure of the result. */
  figure?: string;
}

function tenfold(value) {
  if (typeof value === 'number') return value * 10;
  if (Array.isArray(value)) return value.map(tenfold);
  if (value instanceof Map) return new Map([...value].map(([key, one]) => [key, tenfold(one)]));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, tenfold(one)]));
}

function spoiled(real, { call, how, figure }: Fault) {
  return (...args) => {
    if (how === 'failure' && CALLS[call].gives === THROWS) throw Object.assign(new Error('planted'), { code: 'EIO' });
    if (how === 'failure') return CALLS[call].gives;
    const result = real(...args);
    return figure ? result && { ...result, [figure]: result[figure] * 10 } : tenfold(result);
  };
}

export function spoil(system, faults: Fault[]) {
  const copy = { ...system };
  for (const fault of faults) {
    const [part, name] = fault.call.split('.');
    // A call that this platform lacks is never made.
    if (copy[part]?.[name]) copy[part] = { ...copy[part], [name]: spoiled(copy[part][name], fault) };
  }
  return copy;
}
