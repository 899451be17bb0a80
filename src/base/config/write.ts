// Values as a person would write them in the config file.
import { machineMemory } from '../../system/memory.js';
import { parseSize } from '../text/units.js';
import { formatMemoryLimit, isFixed } from './memory-limit.js';
import type { Setting } from './setting.js';

const SIZE_UNITS = { T: 1024 ** 4, G: 1024 ** 3, M: 1024 ** 2 };
const DURATION_UNITS = { d: 864e5, h: 36e5, m: 6e4, s: 1e3, ms: 1 };

/** In the largest unit that divides the amount. */
function exactly(amount: number, units: Record<string, number>): string | undefined {
  const found = Object.entries(units).find(([, scale]) => amount % scale === 0);
  return found && `${amount / found[1]}${found[0]}`;
}

function writeSize(bytes: number): string {
  if (!isFixed(bytes)) return formatMemoryLimit(bytes);
  const share = `${Math.round((100 * bytes) / machineMemory())}%`;
  // Two ways of working out one share can round apart by a byte.
  const isShare = Math.abs((parseSize(share, machineMemory()) ?? 0) - bytes) <= 1;
  return exactly(bytes, SIZE_UNITS) ?? (isShare ? share : `${Number((bytes / SIZE_UNITS.M).toFixed(1))}M`);
}

function writeToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(writeToml).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, inner]) => `${key} = ${writeToml(inner)}`);
  return `{ ${entries.join(', ')} }`;
}

export function writeValue({ unit }: Pick<Setting<unknown>, 'unit'>, value: unknown): string {
  if (typeof value !== 'number' || !unit || value === 0) return writeToml(value);
  return writeToml(unit === 'bytes' ? writeSize(value) : (exactly(value, DURATION_UNITS) ?? `${value}ms`));
}
