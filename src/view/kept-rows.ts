import { stripVTControlCharacters } from 'node:util';
import type { ListedKept } from '../base/protocol/messages/kept.js';
import { formatDuration } from '../base/text/units.js';
import { plural } from '../system/printable.js';
import { ageOf, folderName, shortPath, type Tone } from './format.js';
import type { Row } from './tree.js';

const TONES: Record<ListedKept['state'], Tone> = {
  kept: 'good',
  lingering: 'accent',
  finishing: 'accent',
  spared: 'faint',
  stopping: 'warning',
  ended: 'bad',
};

/** Output as it reads on a screen: without colours, and of a progress line only its last state. */
export function plainOutput(line: string): string {
  return stripVTControlCharacters(line.slice(line.lastIndexOf('\r') + 1)).replaceAll('\t', '    ');
}

function endedRow(entry: ListedKept): Row {
  const { name, workspace, pid, command, reason, startedAt, output, lastLines = [] } = entry;
  return {
    ...{ kind: 'kept', id: `${name} in ${workspace}`, name, state: 'ended', tone: TONES.ended },
    ...{ ports: [], ageMs: ageOf(startedAt), output: output ?? undefined },
    text: `${folderName(workspace)}: ${command} (${reason})`,
    stop: { id: String(pid), subject: `${name}, which has ended, to clear it from the list`, kept: entry },
    detail: plainOutput(lastLines.at(-1) ?? `${name}, in ${shortPath(workspace)}`),
  };
}

export function keptRow(entry: ListedKept): Row {
  if (entry.state === 'ended') return endedRow(entry);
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
