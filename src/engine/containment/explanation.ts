// What the agent reads at the end of a command that a cap stopped.
import { formatSize } from '../../base/text/units.js';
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

/** The sentence with blanks for the two amounts, so that a call can explain itself while no supervisor runs. */
export function explanationTemplate(cap: Cap): string {
  return sentence('this command', cap, '<limit>', '<peak>');
}
