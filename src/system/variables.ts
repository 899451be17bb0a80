import { host } from './host.js';

export const { spellingKey } = host;

/** Windows spells PATH as it likes, and only `process.env` forgives that. */
function withUsualSpelling(env: Record<string, string>): Record<string, string> {
  const other = Object.keys(env).filter((name) => name !== 'PATH' && spellingKey(name) === 'PATH');
  if (other.length === 0) return env;
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [other.includes(name) ? 'PATH' : name, value]));
}

/** This process's variables as plain data. */
export function ownVariables(): Record<string, string> {
  return withUsualSpelling({ ...process.env } as Record<string, string>);
}

/** The same for another process, from its entries of the form NAME=VALUE. */
export function variablesFrom(entries: readonly string[]): Record<string, string> {
  const named = entries.filter((entry) => entry.indexOf('=') > 0);
  const pairs = named.map((entry) => [entry.slice(0, entry.indexOf('=')), entry.slice(entry.indexOf('=') + 1)]);
  return withUsualSpelling(Object.fromEntries(pairs));
}
