import { plural } from '../../system/printable.js';
import type { Fitting } from './budget.js';
import type { Repair } from './repair.js';
import { privateFileOf } from './spill.js';

export interface RepairReport {
  /** What was done, with no effect on the environment. */
  done: string[];
  /** What the user must hear of, each with its next step. */
  problems: string[];
}

export function describeDamage({ file, damage, rejectedFile }: Repair): string[] {
  const [first] = damage;
  if (!first) return [];
  const more = damage.length > 1 ? ', and there are more faults' : '';
  return [
    `line ${first.line} of ${file} ${first.reason}${more}. That would fail every command, so the damaged lines ` +
      `were moved to ${rejectedFile}. Fix the hook that wrote them.`,
  ];
}

export function reportFitting({ repairs, moved, failures, state, cost, limit }: Fitting): RepairReport {
  const shrunk = repairs.filter(({ status }) => status === 'changed');
  const done = [
    ...shrunk.map(
      ({ file, bytesBefore, bytesAfter }) => `${file}: ${plural(bytesBefore, 'byte')} became ${bytesAfter}`,
    ),
    ...moved.map((file) => `${file}: now sources its content from ${privateFileOf(file)}`),
  ];
  const effect = state === 'over' ? 'so no command can start' : 'so long commands will fail';
  const full =
    `the env files take ${cost} of the ${limit} characters that a command line can have, ${effect}. ` +
    'Have fewer hooks write to them, or have the hooks source a file.';
  return { done, problems: [...repairs.flatMap(describeDamage), ...failures, ...(state === 'ok' ? [] : [full])] };
}
