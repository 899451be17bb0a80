import { type Config, settingsFor } from '../config/parse.js';
import type { Settings } from '../config/sections.js';
import { CONTAINER_TOOLS } from '../containers/stand-ins.js';
import { standInStatements } from '../reach/stand-ins.js';
import type { Session } from '../sessions/session.js';

const KILL_TOOLS = ['fuser', 'killall', 'pkill'];

function statementsFrom({ reach, containers }: Settings): string[] {
  const tools = [...(reach.kill_by_name === 'any' ? [] : KILL_TOOLS), ...(containers.track ? CONTAINER_TOOLS : [])];
  return [...standInStatements(tools), ...(reach.kill_by_name === 'strict' ? ['berth_scope_signals=yes'] : [])];
}

/** What the call helper does about the reach of a session's calls. The config is read once for each session. */
export function reachStatements(config: () => Config): (session: Session) => string[] {
  const known = new WeakMap<Session, string[]>();
  return (session): string[] => {
    const { kind, workspace } = session.record;
    const statements = known.get(session) ?? statementsFrom(settingsFor(config(), kind, workspace));
    known.set(session, statements);
    return statements;
  };
}
