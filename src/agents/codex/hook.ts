import { matchSpare } from '../../ownership/spare.js';
import { adoptFromHook, hookParent, tellUser } from '../adoption.js';
import { DAEMON } from './adapter.js';

const WITHOUT_LAUNCHER = 'it has no login environment and no caps per call';

/** Codex's SessionStart hook. The agent is found by ancestry: a nested Codex's hooks carry the parent's ids. */
export async function codexHook(): Promise<string | undefined> {
  const agent = hookParent();
  if (!agent?.name.startsWith('codex')) return undefined;
  if (!matchSpare(agent, [DAEMON])) return adoptFromHook('codex', agent.pid, WITHOUT_LAUNCHER);
  return tellUser(["this session runs in Codex's shared daemon, so it is not supervised. Use `berth run codex`."]);
}
