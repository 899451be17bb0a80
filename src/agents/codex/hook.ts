import { matchSpare } from '../../engine/spare.js';
import type { HookCall } from '../adapter.js';
import { adoptFromHook, hookParent, noteFor, readStartPayload, tellUser } from '../hook.js';
import { DAEMON } from './adapter.js';
import { TOLD_VARIABLE } from './note.js';

/** Codex's SessionStart hook. The agent is found by ancestry: a nested Codex's hooks carry the parent's ids. */
export async function codexHook(call: HookCall): Promise<string | undefined> {
  const agent = hookParent(call);
  if (!agent?.name.startsWith('codex')) return undefined;
  const noteOf = async (id: string): Promise<string | undefined> => {
    const { conversation, isResume } = readStartPayload(call.input);
    // Asking also records the conversation, for a later resume. The launcher's note reaches only new ones.
    const note = await noteFor(call, id, conversation);
    return call.env[TOLD_VARIABLE] === id && !isResume ? undefined : note;
  };
  if (!matchSpare(agent, [DAEMON])) return adoptFromHook(call, { kind: 'codex', pid: agent.pid }, noteOf);
  return tellUser(["this session runs in Codex's shared daemon, so it is not supervised. Use `berth run codex`."]);
}
