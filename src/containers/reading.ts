import { serviceKey } from './compose.js';
import { PROJECT_LABEL, SESSION_LABEL } from './container.js';
import type { ContainerEngine } from './engine.js';
import type { ContainerRecord } from './record.js';
import { findOwned, type Owned } from './verdicts.js';

/** Asks the engine for the session's running containers, and adds to the record what later readings will need. */
export async function readOwned(engine: ContainerEngine, record: ContainerRecord): Promise<Owned[]> {
  const { session, composeRuns } = record;
  const running = await engine.list([
    `${SESSION_LABEL}=${session}`,
    ...(composeRuns.length > 0 ? [PROJECT_LABEL] : []),
  ]);
  const unmeasured = composeRuns.filter(({ clockLead }) => clockLead === undefined);
  const lead = unmeasured.length > 0 ? await engine.clockLead() : 0;
  for (const run of unmeasured) run.clockLead = lead;
  for (const container of running) {
    if (container.label && (await engine.hasLabelsFromImage(container))) container.label = undefined;
  }
  const owned = findOwned(record, running);
  const firsts = owned.flatMap(({ compose }) => (compose && !compose.isReplacement ? serviceKey(compose) : []));
  record.ownServices = [...new Set([...record.ownServices, ...firsts])];
  return owned;
}
