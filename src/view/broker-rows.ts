import type { ListedBroker } from '../base/protocol/messages/listing.js';
import { plural } from '../system/printable.js';
import { folderName, shortPath } from './format.js';
import type { Row } from './tree.js';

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
