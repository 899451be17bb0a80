import type { World } from '../model/world.js';

/** Once the record has gone, no later supervisor can know what is still held. */
export function checkRecordRemoval(world: World, id: string): void {
  for (const [resource, holders] of Object.entries(world.disk.resources)) {
    if (holders.has(id)) world.violate('a record went before its resources', `${id} still holds its ${resource}`);
  }
}
