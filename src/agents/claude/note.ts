// The start hook soon gives up on a slow supervisor. The model's note then comes with the first call.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../platform/files.js';
import { berthPaths } from '../../platform/paths.js';
import { isSessionId } from '../../platform/tag.js';
import { askForNote } from '../../sessions/telling/ask-note.js';
import { attempt } from '../../text/errors.js';
import { configDirectory, noteOf, sessionsRoot } from './layout.js';

function markOf(conversation: string, mark: 'untold' | 'checked'): string {
  return noteOf(join(sessionsRoot(configDirectory()), conversation), mark);
}

export async function noteAtStart(conversation: string, session: string | undefined): Promise<string | undefined> {
  if (session) {
    attempt(() => rmSync(markOf(conversation, 'untold'), { force: true }));
    return askForNote({ id: session, conversation });
  }
  attempt(() => {
    writeFileSync(markOf(conversation, 'untold'), '', { mode: 0o600 });
    // Without this mark, the hook before the next call starts Node.
    rmSync(markOf(conversation, 'checked'), { force: true });
  });
  return undefined;
}

export async function noteBeforeCall(conversation: string, agentPid: number): Promise<string | undefined> {
  if (!existsSync(markOf(conversation, 'untold'))) return undefined;
  const session = readText(join(berthPaths().state, 'agents', String(agentPid)))?.trim() ?? '';
  return isSessionId(session) ? noteAtStart(conversation, session) : undefined;
}
