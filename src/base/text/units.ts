const SIZE = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])(?:i?b)?|(%)|b)?$/i;
const DURATION = /^(\d+(?:\.\d+)?)\s*(ms|s|sec|m|min|h|d)?$/i;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1e3, sec: 1e3, m: 6e4, min: 6e4, h: 36e5, d: 864e5 };
const MIB = 1024 ** 2;

export const SIZE_FORMS = 'a size of at least 1M, such as 512M, 4G, 4GB, 4 GiB or 25%';
export const DURATION_FORMS = 'a duration such as 500ms, 2s, 10m, 1h or 7d';

/** Bytes. Every unit is a power of 1024, and a percentage is of `total`. Under 1 MiB is taken for a forgotten unit. */
export function parseSize(text: string, total: number): number | undefined {
  const [, digits, unit, percent] = SIZE.exec(text.trim()) ?? [];
  if (!digits || (percent && Number(digits) > 100)) return undefined;
  const scale = percent ? total / 100 : 1024 ** (unit ? 'kmgt'.indexOf(unit.toLowerCase()) + 1 : 0);
  const bytes = Math.floor(Number(digits) * scale);
  return bytes >= MIB && Number.isSafeInteger(bytes) ? bytes : undefined;
}

/** Milliseconds. A bare number is seconds. */
export function parseDuration(text: string): number | undefined {
  const [, digits, unit = 's'] = DURATION.exec(text.trim()) ?? [];
  const ms = Math.round(Number(digits) * (UNIT_MS[unit.toLowerCase()] ?? Number.NaN));
  return Number.isSafeInteger(ms) ? ms : undefined;
}

export function formatSize(bytes: number): string {
  if (bytes < MIB) return `${Math.round(bytes / 1024)} KiB`;
  return bytes < 1024 * MIB ? `${Math.round(bytes / MIB)} MiB` : `${(bytes / 1024 / MIB).toFixed(1)} GiB`;
}

export function formatDuration(ms: number): string {
  if (ms < 1e3) return `${Math.max(0, Math.round(ms))}ms`;
  if (ms < 1e4) return `${Number((ms / 1e3).toFixed(1))}s`;
  if (ms < 12e4) return `${Math.floor(ms / 1e3)}s`;
  if (ms < 72e5) return `${Math.floor(ms / 6e4)}m`;
  return ms < 1728e5 ? `${Math.floor(ms / 36e5)}h` : `${Math.floor(ms / 864e5)}d`;
}
