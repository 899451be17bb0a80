import type { ListedKept } from '../base/protocol/messages/kept.js';
import { formatDuration } from '../base/text/units.js';
import { plural } from '../system/printable.js';
import { ageOf, folderName, shortPath, type Tone } from './format.js';
import type { Row } from './tree.js';

const TONES: Record<string, Tone> = {
  kept: 'good',
  lingering: 'accent',
  finishing: 'accent',
  spared: 'faint',
  stopping: 'warning',
};

export function keptRow(entry: ListedKept): Row {
  const { name, workspace, pid, pids, state, reason, until, command, memory, memoryCap, tasks, cpuMs, ports } = entry;
  const left = until ? `, ${formatDuration(Math.max(0, Date.parse(until) - Date.now()))} left` : '';
  const count = plural(pids.length, 'process', 'processes');
  return {
    ...{ kind: 'kept', id: `${name} in ${workspace}`, name, pid, state, tone: TONES[state] },
    ...{ memory, cap: memoryCap ?? undefined, tasks, cpuMs, ports, ageMs: ageOf(entry.startedAt) },
    text: `${folderName(workspace)}: ${command} (${reason}${left})`,
    // The pid is meant for one process, where the name could pass to another while the question is open.
    stop: { id: String(pid), subject: `${name} (${count})` },
    output: entry.output ?? undefined,
    keep: state === 'lingering' || state === 'finishing' ? [pid] : [],
    detail: `${name}, pid ${pid}, ${count}, in ${shortPath(workspace)}`,
  };
}
