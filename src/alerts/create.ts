import { type Config, settingsFor } from '../base/config/parse.js';
import type { LogEvent } from '../base/log/events.js';
import type { Engine } from '../engine/engine.js';
import type { SessionStore } from '../sessions/store.js';
import { AlertBoard } from './board.js';
import { Notifier } from './notifier.js';
import { alertsFile } from './stored.js';
import { userVariables } from './user-variables.js';

interface Surroundings {
  state: string;
  store: SessionStore;
  engine: Pick<Engine, 'source' | 'later'>;
  config(): Config;
  log(event: LogEvent): void;
}

/** A board that stores its alerts, logs them, and notifies the user as the config asks. */
export function createAlertBoard({ state, store, engine, config, log }: Surroundings): AlertBoard {
  const { source } = engine;
  const notifier = new Notifier({
    settingsFor: ({ session, workspace }) =>
      settingsFor(config(), store.get(session ?? undefined)?.record.kind, workspace ?? undefined).notify,
    variables: userVariables(store, source),
    later: (ms, work): void => engine.later(ms, 'notifying the user', work),
    logProblem: (message): void => log({ event: 'problem', message }),
  });
  return new AlertBoard({
    file: alertsFile(state),
    realm: source.realm(),
    workspaceOf: (id) => store.workspaceOf(id),
    log,
    announce: (current): void => notifier.announce(current),
  });
}
