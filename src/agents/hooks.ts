import type { Hook } from './adapter.js';

/** Apart from the adapters, so that a launch does not load them. */
export const HOOKS: Record<string, () => Promise<Hook>> = {
  claude: async (): Promise<Hook> => (await import('./claude/hook.js')).claudeHook,
};
