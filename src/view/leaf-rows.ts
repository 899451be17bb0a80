// The rows that have none below them: kept processes, containers, brokers and files in RAM.
import type { ListedKept } from '../base/protocol/messages/kept.js';
import type { ListedBroker, ListedContainer, ListedMemoryFile } from '../base/protocol/messages/listing.js';
import { formatDuration } from '../base/text/units.js';
import { plural } from '../system/printable.js';
import { ageOf, folderName, plainOutput, shortPath, type Tone } from './format.js';
import { sum } from './listing.js';
import type { Row } from './tree.js';

const TONES: Record<ListedKept['state'], Tone> = {
  kept: 'good',
  lingering: 'accent',
  finishing: 'accent',
  spared: 'faint',
  stopping: 'warning',
  ended: 'bad',
};

export function keptRow(entry: ListedKept): Row {
  const { name, workspace, pid, pids, state, reason, until, command, memory, memoryCap, tasks, cpuMs, ports } = entry;
  const left = until ? `, ${formatDuration(Math.max(0, Date.parse(until) - Date.now()))} left` : '';
  const count = plural(pids.length, 'process', 'processes');
  const row = {
    ...({ kind: 'kept', id: `${name} in ${workspace}`, name, state, tone: TONES[state] } as const),
    ...{ ports, ageMs: ageOf(entry.startedAt), output: entry.output ?? undefined },
    text: `${folderName(workspace)}: ${command} (${reason}${left})`,
  };
  // The pid is meant for one process, where the name could pass to another while the question is open.
  const stop = (subject: string): Row['stop'] => ({ id: String(pid), subject, kept: entry });
  if (state === 'ended') {
    const detail = plainOutput(entry.lastLines?.at(-1) ?? `${name}, in ${shortPath(workspace)}`);
    return { ...row, detail, stop: stop(`${name}, which has ended, to clear it from the list`) };
  }
  return {
    ...{ ...row, pid, memory, cap: memoryCap ?? undefined, tasks, cpuMs, stop: stop(`${name} (${count})`) },
    keep: state === 'lingering' || state === 'finishing' ? [pid] : [],
    detail: `${name}, pid ${pid}, ${count}, in ${shortPath(workspace)}`,
  };
}

/** A container under the session that created it. */
export function containerRow({ id, name, image, engine, workspace, startedAt, ports }: ListedContainer): Row {
  return {
    ...{ kind: 'container', id, name, state: 'container', tone: 'accent', ports, ageMs: ageOf(startedAt) },
    text: `${image} (${engine})`,
    stop: { id, subject: `container ${name} (${image})` },
    detail: `${engine} container ${name}, id ${id.slice(0, 12)}, in ${shortPath(workspace)}`,
  };
}

/** A container whose session has ended has no row above it to name its workspace. */
export function keptContainerRow(container: ListedContainer): Row {
  const row = containerRow(container);
  return { ...row, text: `${folderName(container.workspace)}: ${row.text}` };
}

export function brokerRow(broker: ListedBroker): Row {
  const { name, workspace, origin, pid, memory, memoryCap, tasks, cpuMs, ageMs, ports, holders, clients, reason } =
    broker;
  const state = origin === 'orphan' ? origin : broker.state;
  const text = `${folderName(workspace)}: broker ${name}`;
  const users = [plural(holders.length, 'holder'), ...(clients === null ? [] : [plural(clients, 'client')])].join(', ');
  const tone = state === 'running' ? 'good' : state === 'failed' ? 'bad' : 'warning';
  return {
    ...{ kind: 'broker', id: `${pid ?? workspace} ${name}`, text, state, tone, ageMs, ports },
    ...(pid !== null && {
      pid,
      memory,
      cap: memoryCap ?? undefined,
      tasks,
      cpuMs,
      stop: { id: String(pid), subject: `broker ${name} (${users})` },
    }),
    output: broker.log ?? undefined,
    detail: `${pid === null ? reason : `pid ${pid}, ${users}`}, in ${shortPath(workspace)}`,
  };
}

/** Files that were left in RAM, largest first. Past `limit` rows, the last one stands for the rest too. */
export function fileRows(files: readonly ListedMemoryFile[], limit: number): Row[] {
  const ranked = files.toSorted((a, b) => b.size - a.size);
  return ranked.slice(0, Math.max(1, limit)).map(({ path, session, size }, at, shown) => {
    const others = at === shown.length - 1 ? ranked.slice(shown.length) : [];
    return {
      ...{ kind: 'file', id: path, state: 'in RAM', tone: 'warning', ports: [] },
      text: shortPath(path) + (others.length > 0 ? ` and ${plural(others.length, 'more file')}` : ''),
      memory: size + sum(others, (file) => file.size),
      detail: `written by session ${session}; a file in RAM takes memory until you remove it`,
    };
  });
}
