import { windows } from './systems.js';

/** Two variables' names, or two entries of PATH, mean the same when this is equal. */
export function spellingKey(text: string): string {
  return windows ? text.toUpperCase() : text;
}

/** This process's variables as plain data. Windows spells PATH as it likes, and only `process.env` forgives that. */
export function ownVariables(): Record<string, string> {
  const env = { ...process.env } as Record<string, string>;
  if (!windows) return env;
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [/^path$/i.test(name) ? 'PATH' : name, value]));
}
