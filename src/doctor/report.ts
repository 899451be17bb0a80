import type { Finding } from '../agents/finding.js';
import { plural, printable } from '../system/printable.js';
import type { Paint, Tone } from '../view/format.js';
import type { Examination } from './examine.js';

const ITEMS_SHOWN = 8;
const TONES: Record<Finding['level'], Tone> = { ok: 'good', note: 'warning', problem: 'bad' };
const INDENT = ' '.repeat('problem  '.length);

export function describeFinding({ level, check, message, items = [], remedy }: Finding, paint: Paint): string[] {
  const more = items.length > ITEMS_SHOWN ? [`and ${items.length - ITEMS_SHOWN} more, which --json lists`] : [];
  return [
    `${paint(TONES[level], level.padEnd(INDENT.length))}${paint('strong', check)}: ${printable(message)}`,
    ...[...items.slice(0, ITEMS_SHOWN), ...more].map((item) => `${INDENT}  ${printable(item)}`),
    ...(remedy ? [INDENT + paint('accent', `→ ${printable(remedy)}`)] : []),
  ];
}

/** A gap is only a note, since it may be the user's choice. The last line must still not read as all clear. */
function verdictOn(findings: Finding[]): string {
  const count = (level: Finding['level']): number => findings.filter((finding) => finding.level === level).length;
  const agentsWith = (kind: Finding['gap'], outcome: string): string[] => {
    const agents = findings.flatMap(({ agent, gap }) => (agent && gap === kind ? [agent] : []));
    return agents.length > 0 ? [`${new Intl.ListFormat('en-GB').format(agents)} ${outcome}.`] : [];
  };
  const outside = findings.find(({ check }) => check === 'unsupervised')?.pids?.length;
  const gaps = [
    ...agentsWith('unsupervised', 'would run unsupervised'),
    ...agentsWith('no-launcher', "would start without Berth's launcher"),
    ...(outside ? [`${plural(outside, 'agent is', 'agents are')} running unsupervised.`] : []),
  ];
  const problems =
    count('problem') > 0 ? [plural(count('problem'), 'problem')] : gaps.length > 0 ? [] : ['No problems'];
  const notes = count('note') > 0 ? [plural(count('note'), 'note')] : [];
  return [`${[...problems, ...notes].join(', ')}.`, ...gaps].join(' ');
}

export function describeExamination({ findings, fixed, failed }: Examination, paint: Paint): string[] {
  const fixable = findings.filter(({ fix }) => fix).length;
  return [
    ...fixed.map((line) => paint('good', 'fixed'.padEnd(INDENT.length)) + printable(line)),
    ...failed.map((line) => paint('bad', 'left'.padEnd(INDENT.length)) + printable(line)),
    ...(fixed.length + failed.length > 0 ? [''] : []),
    ...findings.flatMap((finding) => describeFinding(finding, paint)),
    '',
    `${verdictOn(findings)}${fixable > 0 ? ` \`berth doctor --fix\` repairs ${fixable} of these, and stops no agent or command.` : ''}`,
  ];
}
