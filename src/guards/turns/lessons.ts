// What the history learns from a call that has returned.
import type { ProcessInfo } from '../../engine/table.js';
import { isOwnHelper } from '../../system/anchor.js';
import { isCallHelper } from '../../system/call-helper.js';
import { type CpuDemand, LEAST_CORES, LEAST_CPU_MS } from '../cpu/demand.js';
import type { Action } from '../guard.js';
import type { Snapshot } from '../snapshot.js';
import { NO_PROGRESS, type Progress } from './forecast.js';
import { lightFor, type TurnsState } from './state.js';
import type { FinishedTurn } from './turn.js';

/** Only a run that came to its own end shows that the command is no server or watcher. */
function cpuDemandOf(snapshot: Snapshot, finished: FinishedTurn, { cpu, ranMs }: Progress): CpuDemand | undefined {
  const { id, known, ending, cpuMs, durationMs, hasKept } = finished;
  const cores = Math.max(cpuMs / Math.max(1, durationMs), cpu.wantedMs / Math.max(1, ranMs));
  if (ending === 'cut short' || (!known?.cpu && (cpuMs < LEAST_CPU_MS || cores < LEAST_CORES))) return undefined;
  // The call's helper reports the end before it exits, so the pass that this brings on may still find it.
  const isLeft = ({ argv }: ProcessInfo): boolean => !isOwnHelper(argv) && !isCallHelper(argv);
  const leavesProcesses = hasKept || snapshot.units.some((unit) => unit.id === id && unit.processes.some(isLeft));
  return {
    ms: cpuMs,
    cores: Math.min(snapshot.cores, Math.max(LEAST_CORES, cores)),
    hasSucceeded: ending === 'succeeded',
    leavesProcesses,
  };
}

/** Light commands are not stored, so that thousands of them cost no write and push out no heavy one. */
export function lessonFrom(snapshot: Snapshot, state: TurnsState, finished: FinishedTurn): Action[] {
  const { serial, session, command, known, ending, durationMs } = finished;
  const progress = state.progress.get(serial) ?? NO_PROGRESS;
  const { peak } = progress;
  const cpu = cpuDemandOf(snapshot, finished, progress);
  // A run that was cut short may have been far from its peak. Taken for known, it would be let in where it does not fit.
  if (!known && !cpu && (ending === 'cut short' || peak < lightFor(snapshot, state, session))) return [];
  const run = { peak, durationMs, cpu, isWhole: ending === 'succeeded' };
  return [{ do: 'learn', workspace: session.workspace, command, run }];
}
