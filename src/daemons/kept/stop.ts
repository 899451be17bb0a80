import { runsLabelledContainer, stopsContainersOnTerm } from '../../engine/container-clients.js';
import { LIMIT_GRACE_MS, type Order, type Outcome } from '../../engine/reaper.js';
import { plural } from '../../system/printable.js';
import { isLeftover } from './record.js';
import { type KeptEntry, type KeptStore, ownerOf } from './store.js';

function logOutcome(store: KeptStore, { record }: KeptEntry, { stopped, survivors }: Outcome): void {
  const { name, reason } = record;
  for (const { process: survivor } of survivors) {
    const message = `could not stop ${survivor.name} (pid ${survivor.pid}) of ${name}`;
    store.log(record, { event: 'survived', pid: survivor.pid, message });
  }
  if (stopped.length === 0) return;
  const signal = stopped.some((one) => one.signal === 'KILL') ? 'KILL' : 'TERM';
  const others = stopped.length > 1 ? ` and ${plural(stopped.length - 1, 'process', 'processes')} of its own` : '';
  const message = `stopped ${name} (pid ${record.process.pid})${others} with ${signal}: ${reason}`;
  store.log(record, { event: 'stopped', signal, reason, message });
}

/** Whoever kept a `compose up` on purpose means its containers too. An engine is asked only once a session has ended. */
function clientsToKill({ options }: KeptStore, { record }: KeptEntry): Order['mustNotGetTerm'] {
  if (isLeftover(record.stay)) return stopsContainersOnTerm;
  const verdicts = options.engine.census.latest.judgement.verdictsOf(record.session ?? '');
  return verdicts.some(({ role }) => role === 'agent') ? undefined : runsLabelledContainer;
}

/** Stops the entry with all that it runs. The record says so first, so that the next supervisor goes on after a crash. */
export function stopKept(
  store: KeptStore,
  entry: KeptEntry,
  reason: string,
  forCap: boolean = false,
): Promise<Outcome> {
  const { engine } = store.options;
  const { record } = entry;
  // A limit overtakes a gentler stop, whose TERM has been sent.
  const orders = engine.reaper.ordersFor(ownerOf(record));
  const overtakes = forCap && orders.length > 0 && !orders.some(({ atLimit }) => atLimit);
  if (record.state !== 'stopping' || overtakes) store.update(entry, { state: 'stopping', reason });
  engine.wake(0);
  return engine.reaper.stop({
    owner: ownerOf(record),
    graceMs: forCap ? Math.min(LIMIT_GRACE_MS, record.graceMs) : record.graceMs,
    atLimit: forCap,
    skipsTerm: overtakes,
    mustNotGetTerm: clientsToKill(store, entry),
    timeToSave: forCap
      ? undefined
      : {
          memoryCap: record.caps?.memory ?? Number.POSITIVE_INFINITY,
          onPutOff: (event): void => store.log(record, event),
        },
    onDone(outcome): void {
      if (!store.has(entry)) return;
      logOutcome(store, entry, outcome);
      store.remove(entry);
    },
  });
}
