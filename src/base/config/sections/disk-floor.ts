import { parseSize } from '../../text/units.js';
import { fromText, type Setting } from '../setting.js';

/** Bytes, or a share of each file system. */
export type DiskFloor = 'auto' | 'off' | number | `${number}%`;

const AUTO = { most: 2 * 1024 ** 3, share: 0.05 } as const;

function parseFloor(text: string): DiskFloor | undefined {
  if (text === 'auto') return text;
  if (/^(off|false|0)$/.test(text)) return 'off';
  const percent = /^(\d+(?:\.\d+)?)\s*%$/.exec(text)?.[1];
  if (percent === undefined) return parseSize(text, 0);
  return Number(percent) <= 100 ? `${Number(percent)}%` : undefined;
}

export const DISK_FLOOR: Setting<DiskFloor> = {
  schema: fromText(parseFloor),
  allowed: 'a size of at least 1M, such as 512M or 4G, a share of the file system, such as 5%, "auto" or "off"',
  fallback: 'auto',
  unit: 'bytes',
};

/** The bytes that must stay free on a file system of this size. */
export function floorOn(total: number, floor: DiskFloor): number {
  if (floor === 'off') return 0;
  if (floor === 'auto') return Math.min(AUTO.most, AUTO.share * total);
  return typeof floor === 'number' ? floor : (Number.parseFloat(floor) / 100) * total;
}
