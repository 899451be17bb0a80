import type { Subject } from '../subjects.js';
import { ALLOWED } from './allowed.js';
import { EXPECTED_FAILURES } from './expected-failures.js';
import type { Observations, Way } from './observe.js';
import { appliesTo } from './probe.js';

export interface Difference {
  aspect: string;
  without: string | undefined;
  with: string | undefined;
}

/** Whether anything is left of a difference once Berth's part, as each allowance describes it, is taken out. */
function isAllowed(difference: Difference): boolean {
  let [without, withBerth] = [difference.without ?? '', difference.with ?? ''];
  const rules = ALLOWED.flatMap(({ rules }) => rules).filter(({ aspect }) => aspect.test(difference.aspect));
  for (const { part } of rules) {
    if (!part) return true;
    [without, withBerth] = [without.replace(part, ''), withBerth.replace(part, '')];
  }
  return rules.length > 0 && without === withBerth;
}

/** Both lists are empty when a run with Berth is as good as the manual says, and no better than the tests say. */
export function compare(plain: Observations, other: Observations, subject: Subject, way: Way) {
  const differences = [...new Set([...plain.keys(), ...other.keys()])]
    .map((aspect): Difference => ({ aspect, without: plain.get(aspect), with: other.get(aspect) }))
    .filter((difference) => difference.without !== difference.with && !isAllowed(difference));
  const expected = EXPECTED_FAILURES.filter(
    (failure) => appliesTo(failure, subject) && (failure.ways?.includes(way) ?? true),
  );
  return {
    unexpected: differences.filter(({ aspect }) => !expected.some((failure) => failure.aspect.test(aspect))),
    curedButStillListed: expected
      .filter((failure) => !differences.some(({ aspect }) => failure.aspect.test(aspect)))
      .map(({ fault }) => fault),
  };
}
