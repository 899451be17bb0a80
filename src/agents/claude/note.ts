// The start hook soon gives up on a slow supervisor. The model's note then comes with a later prompt.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeIfPossible, UNWRITABLE } from '../../base/store/files.js';
import { bestEffort } from '../../system/errors.js';
import { readText } from '../../system/files.js';
import { berthPaths } from '../../system/paths.js';
import { isSessionId } from '../../system/tag.js';
import type { HookCall } from '../adapter.js';
import { noteFor } from '../hook.js';
import { conversationDirectory, noteOf } from './layout.js';

function markOf({ env }: HookCall, conversation: string): string {
  return noteOf(conversationDirectory(env, conversation), 'untold');
}

export async function noteAtStart(
  call: HookCall,
  conversation: string,
  session: string | undefined,
): Promise<string | undefined> {
  if (session) {
    removeIfPossible(markOf(call, conversation));
    return noteFor(call, session, conversation);
  }
  bestEffort(UNWRITABLE, () => writeFileSync(markOf(call, conversation), '', { mode: 0o600 }));
  return undefined;
}

export async function noteBeforeTurn(
  call: HookCall,
  conversation: string,
  agentPid: number,
): Promise<string | undefined> {
  if (!existsSync(markOf(call, conversation))) return undefined;
  const session = readText(join(berthPaths().state, 'agents', String(agentPid)))?.trim() ?? '';
  return isSessionId(session) ? noteAtStart(call, conversation, session) : undefined;
}
