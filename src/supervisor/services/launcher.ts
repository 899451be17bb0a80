// Serves the helper when it is a launcher. The session itself is launch.ts's work.
import * as v from 'valibot';
import type { Adapter, Launch, Variables } from '../../agents/adapter.js';
import { AGENTS } from '../../agents/index.js';
import {
  LAUNCHER_STAND_INS,
  type LaunchHost,
  planFields,
  prepareLaunch,
  readLaunchRequest,
  sayFields,
  unsupervisedNotice,
  variableFields,
} from '../../agents/launch-plan.js';
import { DISK_REFUSALS } from '../../base/log/events.js';
import { trace } from '../../base/log/trace.js';
import { type LaunchRequest, RunFlagsSchema } from '../../base/protocol/messages/helper-requests.js';
import type { Opened } from '../../base/protocol/messages/sessions.js';
import type { Checked } from '../../base/protocol/operations.js';
import { forgetJoiner } from '../../client/late-join.js';
import { BERTH_SHELL } from '../../client/variables.js';
import { closingLine } from '../../daemons/kept/closing-line.js';
import { CONTAINER_STAND_INS } from '../../guards/reach/container-stand-ins.js';
import { killStandIns } from '../../guards/reach/stand-ins.js';
import { noteAgent } from '../../sessions/admission/agent-note.js';
import { anchorCommand, isInLogin } from '../../system/anchor.js';
import { addressFile, installShim } from '../../system/call-helper.js';
import { wordsForHelper } from '../../system/commands.js';
import { bestEffort, DENIED, errorCode, errorMessage, MISSING } from '../../system/errors.js';
import { replaceFile } from '../../system/files.js';
import { encodeFields } from '../../system/helper-fields.js';
import { workspaceOf } from '../../system/paths.js';
import { identify, identityOf, processes } from '../../system/processes.js';
import { isOwnNamespace, MORE_TO_COME, whileWorking } from '../helper-line.js';
import type { Caller, Context, Handlers, Service } from './service.js';

/** A little longer than the helper lets a program run. */
const OUTPUT_MS = 12_000;

type Needed = Pick<Handlers, `session.${'open' | 'open-late' | 'started' | 'finish' | 'note'}`>;
type Operation = `launch.${'open' | 'output' | 'started' | 'finish'}`;

export function launcherService({ paths, sessions }: Context, handlers: Needed): Service<Operation> {
  const { store, containment } = sessions;
  /** Both are by the launcher's pid. */
  const awaitedOutputs = new Map<number, (output: string) => void>();
  const lateJoins = new Map<number, Promise<unknown>>();

  function leaveAddress(): void {
    bestEffort(DISK_REFUSALS, () => replaceFile(addressFile(paths.root), encodeFields({ socket: paths.socket })));
  }
  leaveAddress();

  /** The supervisor never runs a caller's program itself: that caller may be in a sandbox. */
  function runInLauncher(caller: Caller, run: readonly string[], had: Variables, env: Variables): Promise<string> {
    return new Promise<string>((resolve) => {
      awaitedOutputs.set(caller.pid, resolve);
      setTimeout(resolve, OUTPUT_MS, '').unref();
      caller.send(encodeFields({ ...MORE_TO_COME, ...variableFields(had, env), run }));
    }).finally(() => awaitedOutputs.delete(caller.pid));
  }

  function openParams(request: LaunchRequest, adapter: Adapter, plain: Launch): Checked<'session.open'> {
    const { argv, env, cwd, notices } = plain;
    const ownCgroups = bestEffort([...MISSING, ...DENIED], () => adapter.ownCgroups?.(plain));
    if (ownCgroups) notices.push(ownCgroups);
    const realm = isOwnNamespace(request.namespace) ? store.ledger.realm : request.namespace;
    const flags = v.parse(RunFlagsSchema, JSON.parse(request.options || '{}'));
    return {
      ...flags,
      kind: adapter.name,
      realm,
      cwd,
      workspace: workspaceOf(cwd),
      env,
      argv,
      ownCgroups: !!ownCgroups,
    };
  }

  async function open(request: LaunchRequest, caller: Caller): Promise<string> {
    const { adapter, plain, id } = readLaunchRequest(request);
    const params = { ...openParams(request, adapter, plain), id };
    const anchors = isInLogin(caller.pid) ? containment.anchors({ id, tree: id, grouped: true }) : [];
    if (anchors.length > 0) await runInLauncher(caller, anchorCommand(anchors), {}, {});
    let opened: Opened | undefined;
    try {
      opened = await handlers['session.open'](params, caller);
    } catch (error) {
      if (errorCode(error) === 'refused') return encodeFields({ ...sayFields([errorMessage(error)]), exit: 1 });
      if (errorCode(error) !== 'foreign') throw error;
      plain.notices.push(unsupervisedNotice(error));
    }
    // The agent dies with this launcher. If that happens before it is named, no leftover must be taken for it.
    if (opened) noteAgent(opened.directory, { pid: caller.pid, start: 0 });
    trace('launch with the supervisor', { session: opened?.id });
    let had = plain.env;
    const host: LaunchHost = {
      async outputOf(argv, env): Promise<string> {
        const run = bestEffort([...MISSING, 'EBATCH'], () => wordsForHelper(argv, env, plain.cwd));
        if (!run) return '';
        const output = await runInLauncher(caller, run, had, env);
        had = env;
        return output;
      },
      askForNote: async (question): Promise<string | null> => handlers['session.note'](question, caller),
    };
    const launch = await prepareLaunch(adapter, plain, { opened, without: params.without }, host);
    return encodeFields(planFields({ argv: plain.argv, env: had }, launch, opened?.id));
  }

  async function noteStart(request: Checked<'launch.started'>, caller: Caller): Promise<void> {
    const { session: id, started: pid, late } = request;
    const child = processes.stat(pid);
    // An agent that has exited already is known only by a start time that nothing has.
    const agent = child?.ppid === caller.pid ? identityOf(child) : { pid, start: 0 };
    if (!late || (store.get(id)?.record.state ?? 'starting') !== 'starting') {
      await handlers['session.started']({ id, agent }, caller);
      return;
    }
    const { adapter, plain } = readLaunchRequest(request);
    const launcher = identify(caller.pid);
    try {
      await handlers['session.open-late']({ ...openParams(request, adapter, plain), id, agent }, caller);
    } finally {
      if (launcher) forgetJoiner(paths, launcher);
    }
  }

  return {
    operations: {
      'launch.open'(request, caller): Promise<string> {
        const doing = request.options.includes('"noEnv":true') ? 'starting' : "reading your shell's environment";
        return whileWorking(caller, open(request, caller), doing);
      },
      'launch.output'({ output }, caller): string {
        awaitedOutputs.get(caller.pid)?.(output);
        return encodeFields(MORE_TO_COME);
      },
      async 'launch.started'(request, caller): Promise<string> {
        const joining = noteStart(request, caller).finally(() => lateJoins.delete(caller.pid));
        lateJoins.set(caller.pid, joining);
        await joining;
        return encodeFields({ joined: true });
      },
      async 'launch.finish'({ session: id, ...ending }, caller): Promise<string> {
        await lateJoins.get(caller.pid)?.catch(() => undefined);
        const finishing = Promise.resolve(handlers['session.finish']({ id, ...ending }, caller));
        const report = await whileWorking(caller, finishing, 'stopping what the session left');
        const lines = report ? [...report.notices, closingLine(report) ?? ''] : [];
        return encodeFields(sayFields(lines.filter(Boolean)));
      },
    },
    // Under BERTH_HOME the shims go with the state, and running agents have no shell until they are back.
    restore(): void {
      leaveAddress();
      const ofAgents = AGENTS.flatMap(({ shims = [] }) => shims);
      for (const shim of [BERTH_SHELL, ...ofAgents, ...LAUNCHER_STAND_INS, ...CONTAINER_STAND_INS, ...killStandIns()])
        installShim(shim);
    },
  };
}
