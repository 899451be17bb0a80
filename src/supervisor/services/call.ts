import { settingsFor } from '../../base/config/parse.js';
import { containFault, logFault } from '../../base/log/faults.js';
import { decodeBreach } from '../../engine/containment/breach.js';
import { LEFT_FILES } from '../../engine/containment/cgroup/left-files.js';
import { shareOfCores, sizingVariables } from '../../guards/turns/cores.js';
import { turnsGuard } from '../../guards/turns/guard.js';
import { commandLineOf } from '../../sessions/calls/calls.js';
import { nameOutputHolder } from '../../sessions/calls/output-holder.js';
import type { Session } from '../../sessions/session.js';
import { encodeFields } from '../../system/helper-fields.js';
import { explainCap, explainFiles, noteEnd, noteStart } from '../guarding/calls.js';
import { STAND_BY, socketLine, startWith } from '../guarding/lines.js';
import type { Context, Operations } from './service.js';

/** Long enough for a quick command to finish before the supervisor competes with it. */
const SETTLE_MS = 20;
/** Turns of the event loop: how many must bring no new call, and how many a pass can be put off in all. */
const LISTENING = { quiet: 3, most: 40 } as const;

/**
 * What the call helper tells the supervisor. A command may be waiting for an answer, so these only take note, and leave the
 * work to a pass. An answer is fields for the helper, as docs/internals/helper.md describes them.
 */
export function callOperations({
  engine,
  sessions: { store },
  guards,
  config,
}: Context): Operations<'call.start' | 'call.end' | 'call.holder'> {
  /** The passes that calls which have just started will ask for, by their helpers' pids. */
  const pending = new Map<number, NodeJS.Timeout>();
  let sizedCalls = 0;
  let quietTurns = 0;

  function cancelPass(helper: number): void {
    clearTimeout(pending.get(helper));
    pending.delete(helper);
  }

  function askForPassSoon(helper: number): void {
    cancelPass(helper);
    const ask = (): void => {
      pending.delete(helper);
      engine.wake(0);
    };
    pending.set(helper, setTimeout(ask, SETTLE_MS).unref());
  }

  /**
   * Node accepts one connection in each turn of its loop. With a pass after each, the last of several calls that start
   * together would be heard too late to be held.
   */
  function hearOthersFirst(): void {
    quietTurns = 0;
    if (guards.isListening) return;
    guards.isListening = true;
    const listen = (turns: number): void => {
      guards.isListening = ++quietTurns <= LISTENING.quiet && turns < LISTENING.most;
      if (guards.isListening) setImmediate(listen, turns + 1);
      else if (guards.isPassAskedFor) engine.pollIn(0);
    };
    setImmediate(listen, 0);
  }

  /** Gives a helper that is about to start its command a share of the cores, and returns the variables that say so. */
  function giveShareOfCores({ record }: Session, helper: number): Record<string, string> {
    const { busyCalls } = guards.stateOf(turnsGuard);
    if (busyCalls === 0 || !settingsFor(config(), record.kind, record.workspace).sharing.share_cores) return {};
    const { coresOf, confineToCores } = engine.source;
    if (!coresOf || !confineToCores) return {};
    const all = coresOf(process.pid) ?? [];
    // Whoever has set the helper's cores already, as with `taskset`, has made the choice.
    if (all.length < 2 || coresOf(helper)?.length !== all.length) return {};
    const share = shareOfCores(all, busyCalls, sizedCalls++);
    confineToCores(helper, share);
    return sizingVariables(share.length);
  }

  return {
    'call.start'({ session: id, call, argv, env, patience, outer }, caller): string {
      const session = store.get(id);
      if (!session) return '';
      session.calls.announce(call, { argv, env });
      askForPassSoon(caller.pid);
      const isAsking = Number(patience) > 0;
      const size = (): Record<string, string> => giveShareOfCores(session, caller.pid);
      const command = guards.queue.commandOf(session, commandLineOf({ argv, env }), outer);
      const arrival = { command, line: socketLine(caller, isAsking), isAsking, size };
      const mustWait = noteStart(guards, engine, session, call, arrival);
      hearOthersFirst();
      return mustWait ? STAND_BY : startWith(isAsking ? size() : {});
    },
    'call.holder'({ session, copier }): string {
      engine.passNow();
      return encodeFields({ output: nameOutputHolder(engine, session, copier) });
    },
    'call.end'({ session: id, call, cap, populated, argv, env }, { pid }): string {
      const session = store.get(id);
      if (argv && env) session?.calls.announce(call, { argv, env });
      session?.profile
        .afterCall?.(session.record.notes)
        .catch((error) => logFault('tending an agent after a call', error));
      const breach = decodeBreach(cap);
      noteEnd(guards, engine, `${id}.${call}`);
      // A call whose cgroup is empty needs no watching, so the next pass that comes anyway accounts for it.
      if (populated === '0' && !breach) cancelPass(pid);
      else askForPassSoon(pid);
      const reason = breach && explainCap(guards, `${id}.${call}`, breach);
      // A pass makes room for the files under the ceilings, while the helper holds back the agent's next call.
      if (cap === LEFT_FILES) engine.passNow();
      const files =
        session && breach?.kind === 'memory'
          ? containFault('naming files in RAM', () => explainFiles(guards, engine, session, call, breach))
          : undefined;
      return encodeFields({ explanation: files ? [reason ?? '', files] : reason });
    },
  };
}
