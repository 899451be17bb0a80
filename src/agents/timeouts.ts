import { claude } from './claude/adapter.js';

export const claudeCallTimeout: typeof claude.callTimeoutMs = claude.callTimeoutMs;
