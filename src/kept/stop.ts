import { stopsContainersOnTerm } from '../ownership/container-clients.js';
import type { Outcome } from '../ownership/reaper.js';
import { plural } from '../text/printable.js';
import { type KeptEntry, type KeptStore, ownerOf } from './store.js';

/** A hog that ignores TERM goes on growing, so it gets less grace. */
const CAP_GRACE_MS = 200;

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

/** Stops the entry with all that it runs. The record says so first, so that the next supervisor goes on after a crash. */
export function stopKept(
  store: KeptStore,
  entry: KeptEntry,
  reason: string,
  forCap: boolean = false,
): Promise<Outcome> {
  const { engine } = store.options;
  const { record } = entry;
  if (record.state !== 'stopping') store.update(entry, { state: 'stopping', reason });
  engine.wake(0);
  return engine.reaper.stop({
    owner: ownerOf(record),
    graceMs: forCap ? Math.min(CAP_GRACE_MS, record.graceMs) : record.graceMs,
    // Whoever kept a `compose up` on purpose means its containers too when they stop it.
    mustNotGetTerm:
      record.stay.kind === 'lingering' || record.stay.kind === 'finishing' ? stopsContainersOnTerm : undefined,
    timeToSave: forCap
      ? undefined
      : {
          memoryCap: record.caps?.memory ?? Number.POSITIVE_INFINITY,
          onPutOff: (event): void => store.log(record, event),
        },
    onDone(outcome): void {
      logOutcome(store, entry, outcome);
      store.remove(entry);
    },
  });
}
