import { join } from 'node:path';
import { ADAPTERS, AGENT_NAMES } from '../agents/index.js';
import { ConfigFile } from '../base/config/file.js';
import { type Config, settingsFor } from '../base/config/parse.js';
import { peekAtCommandLine, type Unwrap } from '../base/log/commands/command-line.js';
import { shownCommand } from '../base/log/commands/shown.js';
import { storedCommand } from '../base/log/commands/stored.js';
import { RecordFolder } from '../base/store/record-folder.js';
import { EngineProgram } from '../containers/engine.js';
import { NoteFolder } from '../containers/note-folder.js';
import { chooseContainment } from '../engine/containment/choose.js';
import { Environments } from '../env/environments.js';
import { History } from '../guards/turns/history.js';
import { DiskLedger } from '../sessions/ledger.js';
import type { AgentProfile } from '../sessions/profile.js';
import { systemClock } from '../system/clock.js';
import { shortHash } from '../system/hash.js';
import type { Paths } from '../system/paths.js';
import { known } from '../system/reading.js';
import { connectedPorts } from '../system/sockets.js';
import { SelfTest } from './self-test.js';
import type { Context } from './services/service.js';
import { type KnownAgents, type Wiring, wire } from './wiring.js';

/** The first adapter is for any command that has none of its own. */
export function profileOf(kind: string): AgentProfile {
  return ADAPTERS.find(({ name }) => name === kind) ?? ADAPTERS[0];
}

const unwrap: Unwrap = (script) => ADAPTERS.map((one) => one.unwrap?.(script)).find((found) => found !== undefined);

const agents: KnownAgents = {
  profileOf,
  daemons: ADAPTERS.flatMap(({ daemons = [] }) => daemons),
  unwrap,
  commands: {
    stored: (line): string => storedCommand(line, unwrap),
    storedOf: (pid): string => storedCommand(peekAtCommandLine(pid), unwrap),
    shown: (line): string => shownCommand(line, unwrap),
  },
};

/** Finds out what this machine offers, and wires the supervisor to it. */
export async function createContext(paths: Paths, mayAct: () => boolean): Promise<Context> {
  const { state } = paths;
  const file = new ConfigFile(paths.config, AGENT_NAMES);
  const config = (): Config => file.read();
  const { cgroup } = settingsFor(config()).supervisor;
  const selfTest = new SelfTest(state);
  const { source } = selfTest;
  const { containment, reason } = await chooseContainment({
    source,
    cgroup,
    scope: paths.moved ? `berth-${shortHash(paths.root)}.scope` : 'berth.scope',
    onEvent: (): void => wiring.engine.wake(),
  });
  const wiring: Wiring = wire({
    paths,
    config,
    source,
    clock: systemClock,
    containment,
    mayAct,
    agents,
    ledger: new DiskLedger(state),
    openRecords: (folder) => new RecordFolder(folder),
    history: new History(join(state, 'history.json')),
    containerEngines: {
      notes: new NoteFolder(join(state, 'containers')),
      connect: (address) => new EngineProgram(address),
      connectedPorts: () => known(connectedPorts(source)),
    },
  });
  selfTest.start(wiring.engine);
  const environments = new Environments({ stateDir: state, probes: wiring.probes });
  return { ...wiring, environments, selfTest, protection: { level: containment.level, reason } };
}
