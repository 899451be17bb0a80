// Decides which of an engine's containers are a session's.
import { runThatCreated, serviceKey } from './compose.js';
import { type Container, PROJECT_LABEL, SESSION_LABEL } from './container.js';
import type { ContainerEngine } from './engine.js';
import type { ContainerRecord } from './record.js';

export interface OwnedContainer extends Container {
  /** False if it may be somebody else's as well. Only `berth stop` ends such a one. */
  isOnlyOurs: boolean;
}

/** `running` has every container with the session's label, and every Compose container if the session ran Compose. */
function findOwned(record: ContainerRecord, running: readonly Container[]): OwnedContainer[] {
  const { session, composeRuns, ownServices } = record;
  const isOwn = (one: Container): boolean =>
    one.label ? one.label.session === session : !!runThatCreated(one, composeRuns);
  const othersProjects = new Set(running.filter((one) => !isOwn(one)).map(({ compose }) => compose?.project));
  return running.filter(isOwn).map((container) => {
    const { compose } = container;
    if (!compose) return { ...container, isOnlyOurs: true };
    const isInDoubt = runThatCreated(container, composeRuns)?.end?.seen === false;
    const replacesOthers = compose.isReplacement && !ownServices.includes(serviceKey(compose));
    return { ...container, isOnlyOurs: !isInDoubt && !replacesOthers && !othersProjects.has(compose.project) };
  });
}

/** Asks the engine for the session's running containers, and adds to the record what later readings will need. */
export async function readOwned(engine: ContainerEngine, record: ContainerRecord): Promise<OwnedContainer[]> {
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
