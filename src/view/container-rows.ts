import type { ListedContainer } from '../base/protocol/messages/listing.js';
import { ageOf, folderName, shortPath } from './format.js';
import type { Row } from './tree.js';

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
