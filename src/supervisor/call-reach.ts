import { type Config, settingsFor } from '../base/config/parse.js';
import type { Settings } from '../base/config/sections.js';
import { CONTAINER_STAND_INS } from '../guards/reach/container-stand-ins.js';
import { killStandIns, standInFields } from '../guards/reach/stand-ins.js';
import type { Session } from '../sessions/session.js';
import type { Fields } from '../system/helper-fields.js';

function fieldsFrom({ reach, containers }: Settings): Fields {
  const standIns = [
    ...(reach.kill_by_name === 'any' ? [] : killStandIns()),
    ...(containers.track ? CONTAINER_STAND_INS : []),
  ];
  return { ...standInFields(standIns), scope_signals: reach.kill_by_name === 'strict' };
}

/** What the call helper does about the reach of a session's calls. It follows the config as the limits do. */
export function reachFields(config: () => Config): (session: Session) => Fields {
  const known = new WeakMap<Session, { stamp: string | undefined; fields: Fields }>();
  return (session): Fields => {
    const { kind, workspace, configStamp: stamp } = session.record;
    const earlier = known.get(session);
    if (earlier && earlier.stamp === stamp) return earlier.fields;
    const fields = fieldsFrom(settingsFor(config(), kind, workspace));
    known.set(session, { stamp, fields });
    return fields;
  };
}
