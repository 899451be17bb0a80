import type { Hook } from './adapter.js';

/** Apart from the adapters, so that a launch does not load them. */
export const HOOKS: Record<string, () => Promise<Hook>> = {
  claude: async (): Promise<Hook> => (await import('./claude/hook.js')).claudeHook,
  codex: async (): Promise<Hook> => (await import('./codex/hook.js')).codexHook,
  gemini: async (): Promise<Hook> => (await import('./gemini/hook.js')).geminiHook,
  opencode: async (): Promise<Hook> => (await import('./adoption.js')).pluginHook('opencode'),
  pi: async (): Promise<Hook> => (await import('./adoption.js')).pluginHook('pi'),
};
