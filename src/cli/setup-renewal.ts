// `berth setup --renew`, which the first command after an upgrade runs before it does its own work.
import { fstatSync } from 'node:fs';
import { join } from 'node:path';
import { isatty } from 'node:tty';
import { logEvent } from '../base/log/events.js';
import { UNWRITABLE } from '../base/store/files.js';
import { agentsWithReceipts, type SetupContext, type SetupTarget } from '../setup/description.js';
import { type Renewal, recordRenewal, renewSetup } from '../setup/renewal.js';
import { isRenewalDue } from '../setup/renewal-due.js';
import { BerthError, bestEffort } from '../system/errors.js';
import { tryLock } from '../system/locks.js';
import { berthPaths, ensureStateDirectories } from '../system/paths.js';
import { say } from '../system/printable.js';
import { VERSION } from '../version.js';
import { describeMissingLaunchers, listAgents } from './setup-output.js';

function describeRenewal({ renewed, left }: Renewal): string[] {
  const names = listAgents(renewed.map(({ agent }) => agent));
  // A note is about the agent's own settings, such as a hook that has to be approved again.
  const edited = renewed.filter(({ changes }) => changes.some(({ diff }) => diff));
  return [
    ...(renewed.length > 0 ? [`the setup of ${names} has been brought up to date for version ${VERSION}.`] : []),
    ...edited.flatMap(({ notes }) => notes),
    ...describeMissingLaunchers(renewed).map((line) => `${line} Run \`berth doctor\` for the next step.`),
    ...(left.length > 0 ? [`the setup of ${listAgents(left)} is from an earlier release. Run \`berth setup\`.`] : []),
  ];
}

function tryRenewal(targets: SetupTarget[], context: SetupContext): Renewal {
  try {
    return renewSetup(targets, context);
  } catch (error) {
    // `berth setup` meets the same failure, and explains it.
    if (error instanceof BerthError) return { renewed: [], left: agentsWithReceipts(context) };
    throw error;
  }
}

export function renewAndTell(targets: SetupTarget[], context: SetupContext): void {
  const paths = berthPaths();
  // Of several commands that start together, one renews the setup and the others go ahead.
  const isOthersTurn = bestEffort(UNWRITABLE, () => {
    ensureStateDirectories(paths);
    return !tryLock(join(paths.state, 'setup.lock'));
  });
  if (isOthersTurn || !isRenewalDue(context)) return;
  const renewal = tryRenewal(targets, context);
  const lines = describeRenewal(renewal);
  for (const line of lines) say(line);
  if (renewal.renewed.length > 0) logEvent(paths.state, { event: 'repaired', message: lines.join(' ') });
  // The user is asked only once to run setup, so that must not go to the null device.
  const isUnheard = fstatSync(2).isCharacterDevice() && !isatty(2);
  if (renewal.left.length === 0 || !isUnheard) recordRenewal(context);
}
