import type { Named, Report } from '../client/messages/sessions.js';
import { plural } from '../text/printable.js';

const NAMES_SHOWN = 4;

function names(processes: readonly Named[]): string {
  const distinct = [...new Set(processes.map(({ name }) => name))];
  return distinct.slice(0, NAMES_SHOWN).join(', ') + (distinct.length > NAMES_SHOWN ? ', …' : '');
}

/** The one line that ends a run. Nothing if there is nothing to tell. */
export function summarise({ stopped, spared, survived }: Report): string | undefined {
  const parts = [
    stopped.length > 0 &&
      `stopped ${plural(stopped.length, 'leftover process', 'leftover processes')} (${names(stopped)})`,
    survived.length > 0 && `could not stop ${names(survived)}`,
    spared.length > 0 && `spared ${names(spared)}`,
  ].filter(Boolean);
  const next = stopped.length > 0 ? 'To keep one next time, start it with `berth keep -- CMD`.' : 'See `berth log`.';
  return parts.length > 0 ? `${parts.join('; ')}. ${next}` : undefined;
}
