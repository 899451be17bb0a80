// Each guest that plays these has a test file of its own, so that they run side by side.
import { expect } from 'vitest';
import type { GuestOptions } from '../support/guest.js';
import { LIMIT_SCENARIOS, playInGuest } from '../support/limits.js';

const PRELUDE =
  'export AWAIT_SECONDS=120 BERTH_HOME=$HOME/berth; mkdir -p $BERTH_HOME; . loads/helpers.sh; await berth ps >/dev/null\n';
const CAPPED = "\nberth: this command was stopped at the call's memory limit of 60 MiB";

const SCENARIOS = {
  layout: [
    'root is in agents/session',
    'in_call is in work/tree/session/call\nhelper is in work/tree/session/other\nnested is in agents/session',
    'keys is in kept/session\nfree is in kept/session',
    'in_call is gone\nhelper is gone\nnested is gone\nkeys lives\nfree lives\ncgroup\nsupervisor is in supervisor\n',
  ],
  endings: ['exit: 4 gone\nTERM: 4 gone\nHUP: 4 gone\nKILL: 4 gone\n'],
  passing: ['input\n-Mnonesuch \nstatus 201\ngot INT\nstatus 9\ngot TERM\nstatus 9\n'],
  takeover: [CAPPED, 'status 137\nsupervisor is in supervisor\nold is gone\nbefore lives\n', 'before is gone\n'],
  escaped: [CAPPED, "it reached the call's memory limit of 60 MiB"],
  tidy: ['no call groups\nno session groups\n'],
};

const BY_NAME = String.raw`pkill left alone scoped \(pid \d+, the user's\).*\nstatus 0\nown is gone\nusers lives\n`;
/** Debian 13's kernel has Landlock's signal scope, and Debian 12's has not. */
const SCOPE = {
  trixie: `NoNewPrivs:\t1\nstatus 1\nberth: ${BY_NAME}strict: Landlock`,
  bookworm: `NoNewPrivs:\t0\nstatus 0\nberth: ${BY_NAME}strict is not on`,
};

export async function checkCgroupScenarios(context, options: GuestOptions): Promise<void> {
  const script = `${PRELUDE} loads=/job/loads
    $loads/cgroups.sh ${Object.keys(SCENARIOS).join(' ')}
    $loads/limits.sh ${Object.keys(LIMIT_SCENARIOS).join(' ')}
    $loads/scope.sh`;
  const output = await playInGuest(context, script, options);
  for (const [name, parts] of Object.entries(SCENARIOS)) for (const part of parts) expect(output[name]).toContain(part);
  for (const [name, check] of Object.entries(LIMIT_SCENARIOS)) check(output[name]);
  expect(output.scope).toMatch(new RegExp(SCOPE[options.suite]));
}
