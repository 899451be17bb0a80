import { join } from 'node:path';
import { ADAPTERS, AGENT_NAMES } from '../agents/index.js';
import { createAlertBoard } from '../alerts/create.js';
import { PromptWatch } from '../alerts/prompts.js';
import { ConfigFile } from '../base/config/file.js';
import { type Config, settingsFor } from '../base/config/parse.js';
import type { SpareEntry } from '../base/config/sections/cleanup.js';
import type { Settings } from '../base/config/sections.js';
import { peekAtCommandLine, type Unwrap } from '../base/log/commands/command-line.js';
import { shownCommand } from '../base/log/commands/shown.js';
import { storedCommand } from '../base/log/commands/stored.js';
import { type LogEvent, logEvent } from '../base/log/events.js';
import { RecordFolder } from '../base/store/record-folder.js';
import { EngineProgram } from '../containers/engine.js';
import { Containers } from '../containers/life-cycle.js';
import { NoteFolder } from '../containers/note-folder.js';
import { ContainerRecordSchema, recordName } from '../containers/record.js';
import { FOREIGN_KINDS } from '../daemons/brokers/foreign/kinds.js';
import { Pool } from '../daemons/brokers/pool.js';
import { BrokerRecordSchema } from '../daemons/brokers/record.js';
import { endedFile } from '../daemons/kept/ended.js';
import { KeptRecordSchema } from '../daemons/kept/record.js';
import { KeptStore } from '../daemons/kept/store.js';
import { PROBE_ID_VARIABLE } from '../daemons/probes.js';
import { chooseContainment } from '../engine/containment/choose.js';
import { ruleFromConfig } from '../engine/spare.js';
import { MULTIPLEXER_VARIABLES, SPARE_LIST, type SpareRule } from '../engine/spare-list.js';
import { Environments } from '../env/environments.js';
import { History } from '../guards/turns/history.js';
import { Recorder } from '../reports/recorder.js';
import { wrapperFiles } from '../sessions/calls/wrapper-files.js';
import { listSpared } from '../sessions/keeping/spared.js';
import { DiskLedger } from '../sessions/ledger.js';
import { presences } from '../sessions/leftovers/review.js';
import { SessionsParticipant } from '../sessions/participant.js';
import type { Commands, SessionParts } from '../sessions/parts.js';
import type { AgentProfile } from '../sessions/profile.js';
import { callAccounts, kernelGroups, sessionRecords } from '../sessions/resources.js';
import { SessionStore } from '../sessions/store.js';
import { systemClock } from '../system/clock.js';
import { shortHash } from '../system/hash.js';
import type { Paths } from '../system/paths.js';
import { usePortableMarks } from '../system/portable.js';
import { known } from '../system/reading.js';
import { connectedPorts } from '../system/sockets.js';
import { sourceOf, system } from '../system/source.js';
import { reachFields } from './call-reach.js';
import { Guards } from './guarding/guards.js';
import type { Participants } from './participants.js';
import { Scheduler } from './scheduler.js';
import type { Context } from './service.js';
import { sessionsForBrokers } from './sessions-for-brokers.js';

const MARKER_VARIABLES = ['BERTH_SESSION', 'BERTH_CALL', 'BERTH_STATE', PROBE_ID_VARIABLE, ...MULTIPLEXER_VARIABLES];

const unwrap: Unwrap = (script) => ADAPTERS.map((one) => one.unwrap?.(script)).find((found) => found !== undefined);

const commands: Commands = {
  stored: (line): string => storedCommand(line, unwrap),
  storedOf: (pid): string => storedCommand(peekAtCommandLine(pid), unwrap),
  shown: (line): string => shownCommand(line, unwrap),
};

/** The first adapter is for any command that has none of its own. */
export function profileOf(kind: string): AgentProfile {
  return ADAPTERS.find(({ name }) => name === kind) ?? ADAPTERS[0];
}

function spareRules(fromConfig: readonly SpareEntry[]): SpareRule[] {
  return [
    ...fromConfig.map(ruleFromConfig),
    ...ADAPTERS.flatMap(({ daemons = [] }) => daemons),
    ...FOREIGN_KINDS.map((kind) => kind.spare),
    ...SPARE_LIST,
  ];
}

/** Finds out what this machine offers, and builds the engine and its participants on it. */
export async function createContext(paths: Paths, mayAct: () => boolean): Promise<Context> {
  const { state } = paths;
  const file = new ConfigFile(paths.config, AGENT_NAMES);
  const config = (): Config => file.read();
  const { cgroup, marks } = settingsFor(config()).supervisor;
  if (marks === 'portable') usePortableMarks();
  const source = sourceOf(system);
  const { containment, reason } = await chooseContainment({
    source,
    cgroup: marks === 'portable' ? 'off' : cgroup,
    scope: paths.moved ? `berth-${shortHash(paths.root)}.scope` : 'berth.scope',
    onEvent: (): void => engine.wake(),
  });
  const engine: Scheduler = new Scheduler({
    source,
    clock: systemClock,
    variables: MARKER_VARIABLES,
    groupOf: (pid) => containment.groupOf(pid),
    mayAct,
  });

  const store = new SessionStore({
    engine,
    ledger: new DiskLedger(state),
    hooks: () => engine.participants,
    profileOf,
    rulesOf: ({ spare }) => spareRules(spare),
  });
  const log = (event: LogEvent): void => {
    recorder.count(event);
    logEvent(state, { workspace: event.session && store.workspaceOf(event.session), ...event });
  };
  const alerts = createAlertBoard({ state, store, engine, config, log });
  const settingsIn = (workspace: string): Settings => settingsFor(config(), undefined, workspace);
  const rulesFor = (workspace: string): SpareRule[] => spareRules(settingsIn(workspace).cleanup.spare);
  const kept = new KeptStore({
    engine,
    containment,
    records: new RecordFolder({
      state,
      directory: join(state, 'kept', 'records'),
      schema: KeptRecordSchema,
      nameOf: ({ mark }) => String(mark),
      subject: "a kept process's record",
    }),
    log,
    rulesFor,
    sessions: () => presences(store),
    endedFile: endedFile(state),
    alerts,
  });
  const sessions: SessionParts = {
    engine,
    store,
    kept,
    containment,
    commands,
    state,
    log,
  };
  const recorder: Recorder = new Recorder(sessions);
  const pool = new Pool({
    paths,
    engine,
    containment,
    sessions: sessionsForBrokers(sessions),
    settings: settingsIn,
    records: new RecordFolder({
      state,
      directory: join(state, 'brokers'),
      schema: BrokerRecordSchema,
      nameOf: ({ mark }) => String(mark),
      subject: "a broker's record",
    }),
    log,
    rulesFor,
  });
  const containers = new Containers({
    engine,
    records: new RecordFolder({
      state,
      directory: join(state, 'containers'),
      schema: ContainerRecordSchema,
      nameOf: (record) => recordName(record),
      subject: 'a record of containers',
    }),
    notes: new NoteFolder(join(state, 'containers')),
    connect: (address) => new EngineProgram(address),
    connectedPorts: () => known(connectedPorts(engine.source)),
    workspaceOf: (id) => store.get(id)?.record.workspace,
    sessions: () => presences(store),
    log,
  });
  const history = new History(join(state, 'history.json'));
  const guards = new Guards(sessions, { config, unwrap, history, alerts });
  const reach = reachFields(config);
  const participants: Participants = {
    kept,
    sessionRecords: sessionRecords(sessions),
    brokers: pool,
    sessions: new SessionsParticipant(sessions),
    guards,
    callAccounts: callAccounts(sessions),
    spared: listSpared(sessions),
    kernelGroups: kernelGroups(sessions),
    recorder,
    prompts: new PromptWatch(sessions, alerts),
    wrapperFiles: wrapperFiles(sessions, paths, (one) => ({ ...guards.fieldsFor(one), ...reach(one) })),
    containers,
  };
  const environments = new Environments({ stateDir: state, engine });
  return {
    paths,
    config,
    engine,
    participants,
    alerts,
    recorder,
    sessions,
    pool,
    guards,
    containers,
    environments,
    protection: { level: containment.level, reason },
  };
}
