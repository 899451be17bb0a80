import type { EnvReport } from '../base/protocol/messages/env-report.js';
import { type Decision, RULES, type Rule } from '../base/protocol/messages/env-rules.js';
import { formatDuration } from '../base/text/units.js';
import { plural } from '../system/printable.js';
import { spellingKey } from '../system/variables.js';
import { isInternal } from './names.js';

const WIDTH = 100;
const SOURCES: Record<NonNullable<Decision['source']>, string> = {
  shell: 'from your shell',
  direnv: 'from direnv',
  mise: 'from mise',
  launch: 'from the launch',
  parent: 'from the parent session',
};
/** Nothing that a user would act on. */
const QUIET: Rule[] = ['same', 'launch-only', 'internal', 'missing'];

function reason(rule: Rule, agent: string): string {
  return RULES[rule].replace('NAME', agent);
}

function state({ source }: Decision): string {
  return source ? `set ${SOURCES[source]}` : 'not set';
}

function wrap(names: string[]): string[] {
  const lines: string[] = [];
  for (const name of names) {
    const last = lines.at(-1);
    if (last && last.length + name.length < WIDTH) lines[lines.length - 1] = `${last} ${name}`;
    else lines.push(`  ${name}`);
  }
  return lines;
}

function withheldLines({ withheld }: EnvReport, matches: (name: string) => boolean): string[] {
  return withheld
    .filter(({ name }) => matches(name))
    .map(({ name, agent }) => `${name} is withheld from ${agent}: ${reason('withheld', agent)}.`);
}

export function describeStatus({ shell, agent, origin, status, askedAt }: EnvReport): string {
  const age = formatDuration(Date.now() - Date.parse(askedAt ?? ''));
  const words = {
    cached: `asked ${age} ago and unchanged since`,
    asked: 'asked just now',
    failed: 'asked without success',
    skipped: origin.kind === 'terminal' ? 'not asked' : 'not asked, because BERTH_PROBE is set',
  };
  return `${shell}, ${words[status]}. Policy for: ${agent}.`;
}

function describeOrigin({ origin }: EnvReport): string {
  if (origin.kind === 'terminal')
    return 'This terminal has run your current start-up files, so a session gets what it has, and any listed names.';
  if (origin.kind === 'old-terminal')
    return `This terminal has not run ${origin.unread} as it is now, so what has been added since is filled in.`;
  return 'This is not known to be an up-to-date terminal, so what it lacks is filled in.';
}

/** The lines of `berth env`: names, grouped by what became of them. */
export function describeReport(report: EnvReport, all: boolean): string[] {
  const lines = [describeStatus(report), describeOrigin(report)];
  if (report.uncacheable) lines.push(`Berth asks it at every launch, because ${report.uncacheable}.`);
  for (const tool of report.untrusted)
    lines.push(`${tool} has a file here that you have not trusted, so it is left out.`);
  const groups = new Map<string, string[]>();
  const shown = report.variables.filter(
    ({ rule, source }) => all || !(QUIET.includes(rule) || (rule === 'terminal' && source)),
  );
  const order = Object.keys(RULES);
  for (const decision of shown.toSorted((a, b) => order.indexOf(a.rule) - order.indexOf(b.rule))) {
    if (decision.rule === 'withheld' && !decision.source) continue;
    const heading = `${state(decision).replace(/^./, (first) => first.toUpperCase())}: ${reason(decision.rule, report.agent)}.`;
    const names = groups.get(heading) ?? [];
    names.push(decision.name);
    groups.set(heading, names);
  }
  for (const [heading, names] of groups) lines.push('', heading, ...wrap(names));
  const withheld = withheldLines(report, () => true);
  if (withheld.length) lines.push('', ...withheld);
  const hidden = report.variables.length - shown.length;
  if (hidden) lines.push('', `Berth changes nothing about ${plural(hidden, 'other name')}. Add --all to list them.`);
  return lines;
}

export function decisionOn(report: EnvReport, name: string): Decision {
  const found = report.variables.find((decision) => spellingKey(decision.name) === spellingKey(name));
  const absent = isInternal(name) ? 'internal' : 'missing';
  return found ?? { name, source: null, rule: report.origin.kind === 'terminal' ? 'terminal' : absent };
}

/** The lines of `berth env explain`. */
export function describeDecision(report: EnvReport, decision: Decision): string[] {
  const { name, rule, assignedAt } = decision;
  return [
    `${name} is ${state(decision)}.`,
    `Rule (${rule}): ${reason(rule, report.agent)}.`,
    ...(assignedAt ? [`Assigned at ${assignedAt}.`] : []),
    ...withheldLines(report, (other) => other === name && rule !== 'withheld'),
    `Shell: ${describeStatus(report)}`,
    describeOrigin(report),
  ];
}
