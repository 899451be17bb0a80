import type { Settings } from '../config/sections.js';
import { standInStatements } from '../reach/stand-ins.js';

const KILL_TOOLS = ['fuser', 'killall', 'pkill'];

/** What the call helper does for each call of a session with these settings, besides marking and capping it. */
export function callStatements({ reach }: Settings): string[] {
  const tools = reach.kill_by_name === 'any' ? [] : KILL_TOOLS;
  return [...standInStatements(tools), ...(reach.kill_by_name === 'strict' ? ['berth_scope_signals=yes'] : [])];
}
