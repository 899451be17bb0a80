// Shows the sessions and their calls to capacity, which may not import them.

import type { Settings } from '../base/config/sections.js';
import { type CommandLine, scriptOf, type Unwrap } from '../base/log/commands/command-line.js';
import { sessionOwner } from '../engine/owner.js';
import { oldestFirst, type ProcessInfo } from '../engine/table.js';
import { fileLine } from '../guards/turns/lines.js';
import type { Command, Host, Scene, SeenCall, SharingSession } from '../guards/turns/ports.js';
import { generations, proceed } from '../guards/turns/signals.js';
import type { Call } from '../sessions/calls.js';
import { readMachineMemory } from '../sessions/caps.js';
import { recordForCall } from '../sessions/live-limits.js';
import type { SessionParts } from '../sessions/parts.js';
import { callId, type Session } from '../sessions/session.js';
import { orderStop } from '../sessions/stops.js';
import { isOwnHelper } from '../system/anchor.js';
import { anonymousMemory } from '../system/anonymous-memory.js';
import { mayHoldSocket } from '../system/own-sockets.js';
import { sameProcess } from '../system/processes.js';
import { HAS_SH } from '../system/programs.js';
import type { MachineMemory, ProcessStat } from '../system/types.js';

/** Passes come many times a second while calls compete, and the config is read from the disk. */
const SETTINGS_FRESH_MS = 1000;

function endingOf({ wrapper, status, breach }: Call): SeenCall['ending'] {
  if (wrapper) return undefined;
  // A status above 128 is that of a signal.
  if (breach || status === undefined || status > 128) return 'cut short';
  return status === 0 ? 'succeeded' : 'failed';
}

export class SessionsForCapacity implements Host {
  readonly #settings = new WeakMap<Session, { at: number; values: Settings['sharing'] }>();

  constructor(
    private readonly parts: SessionParts,
    private readonly options: { unwrap: Unwrap; settingsOf(agent: string, workspace: string): Settings },
  ) {}

  totalMemory(): number {
    return this.parts.totalMemory();
  }

  memoryOf(one: ProcessStat): number {
    return anonymousMemory(one);
  }

  mayHoldSocket(pid: number): boolean {
    return mayHoldSocket(pid);
  }

  machineMemory(): MachineMemory | undefined {
    return readMachineMemory(this.parts);
  }

  resumeLeftPaused(): void {
    const { store, engine, containment } = this.parts;
    for (const { record, calls } of store.all) {
      for (const call of [...calls.all.values()].filter(({ wasLeftPaused }) => wasLeftPaused)) {
        const members = engine.census.latest.judgement.membersOf(record.id).filter((one) => one.call === call.number);
        const stopped = members.map((one) => one.process).filter((one) => one.stopped);
        containment.enclosure(record, call.number)?.freeze?.(false);
        proceed(engine.source, generations(stopped).flat().reverse());
        call.wasLeftPaused = false;
        calls.notePause(call, false);
      }
    }
  }

  sessions(): SharingSession[] {
    return this.parts.store.all.map((session) => this.view(session));
  }

  view(session: Session): SharingSession {
    const { id, tree, workspace, caps, grouped, parent } = session.record;
    const parentCall = parent ? `${parent.session}.${parent.call}` : undefined;
    const settings = (): Settings['sharing'] => this.#settingsOf(session);
    return {
      id,
      tree,
      workspace,
      treeMemory: caps.treeMemory,
      grouped,
      parentCall,
      settings,
    };
  }

  /** `outerCall` is the value that BERTH_CALL had when the helper started. */
  commandOf(session: Session, { argv, env }: Pick<CommandLine, 'argv' | 'env'>, outerCall?: string): Command {
    return {
      text: (scriptOf(argv, this.options.unwrap) ?? argv).join(' '),
      parentCall: outerCall ? callId(session, Number(outerCall)) : undefined,
      timeoutMs: session.profile.callTimeoutMs?.(env),
    };
  }

  hasRunningCalls(): boolean {
    return this.parts.store.all.some(({ calls }) => calls.all.size > 0 && calls.running.length > 0);
  }

  scene(): Scene {
    const { judgement } = this.parts.engine.census.latest;
    const calls: SeenCall[] = [];
    const helpers = new Map<SharingSession, ProcessInfo[]>();
    for (const session of this.parts.store.all) {
      const view = this.view(session);
      const byCall = new Map<number | undefined, ProcessInfo[]>();
      for (const { process: member, call, relays } of judgement.membersOf(view.id)) {
        // The helper and its sentinel must go on running, since they are what ends a pause if all else fails.
        if (relays || isOwnHelper(member.argv) || sameProcess(member, session.calls.all.get(call ?? 0)?.wrapper))
          continue;
        const fellows = byCall.get(call);
        if (fellows) fellows.push(member);
        else byCall.set(call, [member]);
      }
      helpers.set(view, byCall.get(undefined) ?? []);
      for (const call of session.calls.all.values())
        calls.push(this.#see(session, view, call, (byCall.get(call.number) ?? []).sort(oldestFirst)));
    }
    return { sessions: [...helpers.keys()], calls, helpers };
  }

  #settingsOf(session: Session): Settings['sharing'] {
    const at = this.parts.engine.clock.elapsed();
    let cached = this.#settings.get(session);
    if (!cached || at - cached.at > SETTINGS_FRESH_MS) {
      cached = { at, values: this.options.settingsOf(session.record.kind, session.record.workspace).sharing };
      this.#settings.set(session, cached);
    }
    return cached.values;
  }

  #see(session: Session, view: SharingSession, call: Call, processes: ProcessInfo[]): SeenCall {
    const { parts } = this;
    const { engine, containment, commands } = parts;
    const { record } = session;
    const { number } = call;
    const id = callId(session, number);
    return {
      id,
      session: view,
      processes,
      cap: recordForCall(record, call).caps.callMemory,
      ageMs: Math.max(0, (call.endedAt ?? engine.clock.now()) - call.startedAt),
      ending: endingOf(call),
      isStopping:
        !!call.breach || record.state === 'stopping' || engine.reaper.isStopping(sessionOwner(record.id, number)),
      introduce: (): ReturnType<SeenCall['introduce']> => {
        const line = call.commandLine;
        const command = line && this.commandOf(session, line, HAS_SH ? undefined : line.env.BERTH_CALL);
        if (HAS_SH) return { command };
        const files = parts.store.ledger.callFiles(record.id);
        return {
          command,
          line: fileLine({ read: () => files.read(number), append: (text) => files.append(number, text) }),
        };
      },
      freeze: (frozen): boolean => containment.enclosure(record, number)?.freeze?.(frozen) ?? false,
      notePause: (isPaused): void => session.calls.notePause(call, isPaused),
      show(hold): void {
        call.hold = hold;
      },
      log(event, describe, details): void {
        const command = call.command ?? (call.commandLine && commands.stored(call.commandLine));
        parts.log({
          event,
          session: record.id,
          call: id,
          command,
          ...details,
          message: describe(command || `call ${id}`),
        });
      },
      stop(breach, { reason, explanation }): void {
        session.calls.recordBreach(call, breach, explanation);
        void orderStop(parts, session, { call: number, reason, atLimit: true });
      },
    };
  }
}
