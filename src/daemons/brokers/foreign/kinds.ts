import { codexPlugin } from './codex-plugin.js';
import type { ForeignKind } from './kind.js';

export const FOREIGN_KINDS: readonly ForeignKind[] = [codexPlugin];

export function kindNamed(name: string): ForeignKind | undefined {
  return FOREIGN_KINDS.find((kind) => kind.name === name);
}
