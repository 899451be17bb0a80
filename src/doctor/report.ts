import type { Finding } from '../agents/finding.js';
import { plural, printable } from '../text/printable.js';
import type { Paint, Tone } from '../view/format.js';
import type { Examination } from './examine.js';

const ITEMS_SHOWN = 8;
const TONES: Record<Finding['level'], Tone> = { ok: 'good', note: 'warning', problem: 'bad' };
const INDENT = ' '.repeat('problem  '.length);

function describe({ level, check, message, items = [], remedy }: Finding, paint: Paint): string[] {
  const more = items.length > ITEMS_SHOWN ? [`and ${items.length - ITEMS_SHOWN} more, which --json lists`] : [];
  return [
    `${paint(TONES[level], level.padEnd(INDENT.length))}${paint('strong', check)}: ${printable(message)}`,
    ...[...items.slice(0, ITEMS_SHOWN), ...more].map((item) => `${INDENT}  ${printable(item)}`),
    ...(remedy ? [INDENT + paint('accent', `→ ${printable(remedy)}`)] : []),
  ];
}

export function describeExamination({ findings, fixed, failed }: Examination, paint: Paint): string[] {
  const count = (level: Finding['level']): number => findings.filter((finding) => finding.level === level).length;
  const fixable = findings.filter(({ fix }) => fix).length;
  const verdict = count('problem') > 0 ? plural(count('problem'), 'problem') : 'No problems';
  const notes = count('note') > 0 ? `, ${plural(count('note'), 'note')}` : '';
  return [
    ...fixed.map((line) => paint('good', 'fixed'.padEnd(INDENT.length)) + printable(line)),
    ...failed.map((line) => paint('bad', 'left'.padEnd(INDENT.length)) + printable(line)),
    ...(fixed.length + failed.length > 0 ? [''] : []),
    ...findings.flatMap((finding) => describe(finding, paint)),
    '',
    `${verdict}${notes}.${fixable > 0 ? ` \`berth doctor --fix\` repairs ${fixable} of these, and stops no agent or command.` : ''}`,
  ];
}
