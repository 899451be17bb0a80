// What the agent reads at the end of a command that a cap stopped.
import { shellQuote } from '../text/printable.js';
import { formatSize } from '../text/units.js';
import type { Breach } from './breach.js';

type Cap = Pick<Breach, 'kind' | 'scope'>;

function sentence(subject: string, { kind, scope }: Cap, limit: string, peak: string): string {
  if (scope === 'machine')
    return `berth: ${subject} was stopped because the machine ran out of memory (peak ${peak}). Make it use less, or free some and try again.`;
  const [verb, what] =
    kind === 'memory'
      ? ['was stopped at', `memory limit of ${limit}`]
      : ['ran into', `task limit of ${limit} processes and threads`];
  const [which, setting] =
    scope === 'total'
      ? [`the ${what} for all trees together`, "limits.total_memory in Berth's config"]
      : [
          `the ${scope}'s ${what}`,
          `\`berth limit --${scope}-${kind} ${kind === 'memory' ? 'SIZE' : 'COUNT'}\`, or limits.${scope}_${kind} in Berth's config if no flag set it`,
        ];
  return `berth: ${subject} ${verb} ${which} (peak ${peak}). The user can raise it with ${setting}. No restart is needed.`;
}

export function explainBreach(breach: Breach, subject: string = 'this command'): string {
  const amount = (value: number): string => (breach.kind === 'memory' ? formatSize(value) : String(value));
  return sentence(subject, breach, amount(breach.limit), amount(breach.peak));
}

/**
 * The helper's statements that find the cap's limit in `group` and word the breach, when `condition` holds.
 * They let a call explain itself while no supervisor runs.
 */
export function explainingStatements(condition: string, cap: Cap, group: string): string[] {
  const controller = cap.kind === 'memory' ? 'memory' : 'pids';
  const show = cap.kind === 'memory' ? 'size' : 'first';
  const text = shellQuote(sentence('this command', cap, '<limit>', '<peak>')).replace(
    /<(limit|peak)>/g,
    (_, name: string) => `'\${berth_${name}_text}'`,
  );
  return [
    `counter berth_limit "${group}/${controller}.max"`,
    `counter berth_peak "\${berth_group}/${controller}.peak"`,
    // Linux before 5.19 keeps no peak.
    'if ${berth_peak} 0 berth_peak=${berth_limit}',
    `${show} berth_limit_text \${berth_limit}`,
    `${show} berth_peak_text \${berth_peak}`,
    `berth_cap="${cap.kind} ${cap.scope} \${berth_limit} \${berth_peak}" berth_explanation=${text}`,
  ].map((statement) => `${condition} ${statement}`);
}
