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
  const known = new WeakMap<Settings, Fields>();
  return ({ record }): Fields => {
    const settings = settingsFor(config(), record.kind, record.workspace);
    const fields = known.get(settings) ?? fieldsFrom(settings);
    known.set(settings, fields);
    return fields;
  };
}
