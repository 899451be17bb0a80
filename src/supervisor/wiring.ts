// Builds the engine and its participants. It reads nothing itself, so the simulation runs the same wiring on a model.

import { join } from 'node:path';
import type { AlertBoard } from '../alerts/board.js';
import { createAlertBoard } from '../alerts/create.js';
import { PromptWatch } from '../alerts/prompts.js';
import { type Config, settingsFor } from '../base/config/parse.js';
import type { SpareEntry } from '../base/config/sections/cleanup.js';
import type { Settings } from '../base/config/sections.js';
import type { Unwrap } from '../base/log/commands/command-line.js';
import { type LogEvent, logEvent } from '../base/log/events.js';
import type { RecordFolderOptions, Records } from '../base/store/record-folder.js';
import { Containers, type ContainersOptions } from '../containers/life-cycle.js';
import { ContainerRecordSchema, recordName } from '../containers/record.js';
import { PLUGIN_BROKER } from '../daemons/brokers/foreign/codex-plugin.js';
import { Pool } from '../daemons/brokers/pool.js';
import { BrokerRecordSchema } from '../daemons/brokers/record.js';
import { endedFile } from '../daemons/kept/ended.js';
import { KeptRecordSchema } from '../daemons/kept/record.js';
import { KeptStore } from '../daemons/kept/store.js';
import { PROBE_ID_VARIABLE, Probes } from '../daemons/probes.js';
import type { Containment } from '../engine/containment/containment.js';
import type { Presence } from '../engine/evidence.js';
import { ruleFromConfig } from '../engine/spare.js';
import { MULTIPLEXER_VARIABLES, SPARE_LIST, type SpareRule } from '../engine/spare-list.js';
import type { Recall } from '../guards/turns/history.js';
import { Recorder } from '../reports/recorder.js';
import { wrapperFiles } from '../sessions/calls/wrapper-files.js';
import { listSpared } from '../sessions/keeping/spared.js';
import type { Ledger } from '../sessions/ledger.js';
import { Listeners } from '../sessions/leftovers/listeners.js';
import { presences } from '../sessions/leftovers/review.js';
import { SessionsParticipant } from '../sessions/participant.js';
import type { Commands, SessionsAndKept } from '../sessions/parts.js';
import type { AgentProfile } from '../sessions/profile.js';
import { callAccounts, kernelGroups, sessionRecords } from '../sessions/resources.js';
import { SessionStore } from '../sessions/store.js';
import type { Clock } from '../system/clock.js';
import type { Paths } from '../system/paths.js';
import type { ProcessSource } from '../system/source.js';
import { reachFields } from './call-reach.js';
import { Guards } from './guarding/guards.js';
import type { Participants } from './participants.js';
import { Scheduler } from './scheduler.js';
import { sessionsForBrokers } from './sessions-for-brokers.js';

const MARKER_VARIABLES = ['BERTH_SESSION', 'BERTH_CALL', 'BERTH_STATE', PROBE_ID_VARIABLE, ...MULTIPLEXER_VARIABLES];

/** What the supervisor knows of the agents. */
export interface KnownAgents {
  profileOf(kind: string): AgentProfile;
  /** Their own daemons, which serve other sessions. */
  daemons: readonly SpareRule[];
  unwrap: Unwrap;
  commands: Commands;
}

/** All that the supervisor reads and changes. */
export interface Ports {
  paths: Paths;
  config(): Config;
  source: ProcessSource;
  clock: Clock;
  containment: Containment;
  /** False while another supervisor has the lock. */
  mayAct(): boolean;
  agents: KnownAgents;
  ledger: Ledger;
  openRecords<Stored extends { version: number }>(folder: RecordFolderOptions<Stored>): Records<Stored>;
  history: Recall;
  containerEngines: Pick<ContainersOptions, 'notes' | 'connect' | 'connectedPorts'>;
}

export interface Wiring {
  paths: Paths;
  config(): Config;
  engine: Scheduler;
  participants: Participants;
  sessions: SessionsAndKept;
  pool: Pool;
  probes: Probes;
  containers: Containers;
  guards: Guards;
  alerts: AlertBoard;
  recorder: Recorder;
}

export function wire(ports: Ports): Wiring {
  const { paths, config, source, clock, containment, mayAct, agents, ledger, openRecords, history } = ports;
  const { state } = paths;
  const { profileOf, commands, unwrap } = agents;
  const settingsIn = (workspace: string): Settings => settingsFor(config(), undefined, workspace);
  const spareRules = (fromConfig: readonly SpareEntry[]): SpareRule[] => [
    ...fromConfig.map(ruleFromConfig),
    ...agents.daemons,
    PLUGIN_BROKER,
    ...SPARE_LIST,
  ];
  const rulesFor = (workspace: string): SpareRule[] => spareRules(settingsIn(workspace).cleanup.spare);

  const engine = new Scheduler({
    source,
    clock,
    variables: MARKER_VARIABLES,
    groupOf: (pid) => containment.groupOf(pid),
    mayAct,
  });
  const store = new SessionStore({
    engine,
    ledger,
    hooks: () => engine.participants,
    profileOf,
    rulesOf: ({ spare }) => spareRules(spare),
  });
  const liveSessions = (): Presence[] => presences(store);
  const log = (event: LogEvent): void => {
    recorder.count(event);
    logEvent(state, { workspace: event.session && store.workspaceOf(event.session), ...event });
  };
  const alerts = createAlertBoard({ state, store, engine, config, log });

  const kept = new KeptStore({
    engine,
    containment,
    records: openRecords({
      state,
      directory: join(state, 'kept', 'records'),
      schema: KeptRecordSchema,
      nameOf: ({ mark }) => String(mark),
      subject: "a kept process's record",
    }),
    endedFile: endedFile(state),
    alerts,
    log,
    rulesFor,
    sessions: liveSessions,
  });
  const sessions: SessionsAndKept = { engine, store, kept, containment, commands, state, log };
  const pool = new Pool({
    paths,
    engine,
    containment,
    sessions: sessionsForBrokers(sessions),
    settings: settingsIn,
    records: openRecords({
      state,
      directory: join(state, 'brokers'),
      schema: BrokerRecordSchema,
      nameOf: ({ mark }) => String(mark),
      subject: "a broker's record",
    }),
    log,
    rulesFor,
  });
  const probes = new Probes(state, engine);
  const containers = new Containers({
    ...ports.containerEngines,
    engine,
    records: openRecords({
      state,
      directory: join(state, 'containers'),
      schema: ContainerRecordSchema,
      nameOf: (record) => recordName(record),
      subject: 'a record of containers',
    }),
    workspaceOf: (id) => store.get(id)?.record.workspace,
    sessions: liveSessions,
    log,
  });
  const guards = new Guards(sessions, { config, unwrap, history, alerts });
  const recorder: Recorder = new Recorder(sessions);
  const reach = reachFields(config);

  const participants: Participants = {
    guards,
    kept,
    sessionRecords: sessionRecords(sessions),
    brokers: pool,
    sessions: new SessionsParticipant(sessions),
    callAccounts: callAccounts(sessions),
    spared: listSpared(sessions),
    kernelGroups: kernelGroups(sessions),
    recorder,
    prompts: new PromptWatch(sessions, alerts),
    containers,
    probes,
    listeners: new Listeners(sessions),
    wrapperFiles: wrapperFiles(sessions, paths, (one) => ({ ...guards.fieldsFor(one), ...reach(one) })),
  };
  return { paths, config, engine, participants, sessions, pool, probes, containers, guards, alerts, recorder };
}
