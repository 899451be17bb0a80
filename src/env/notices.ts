import { isAbsolute } from 'node:path';
import type { LaunchOrigin } from '../base/protocol/messages/env-report.js';
import { type Decision, RULES, type Rule } from '../base/protocol/messages/env-rules.js';
import { formatDuration } from '../base/text/units.js';
import type { Answer, Failure } from './answer.js';
import { includesName } from './names.js';
import type { ProbeTarget } from './probe/target.js';
import type { EnvRequest } from './request.js';
import type { Additions } from './terminal/additions.js';

const MAX_NAMED = 20;
const SKIP = 'when BERTH_PROBE is set';
const REMEDIES: Partial<Record<Rule, string>> = {
  'too-large': 'Put the value in a file and export its path.',
  'not-utf8': 'Encode the value, for example in base64.',
  'over-total': 'Name what the agent does not need in `exclude` under [env].',
};

export function listNames(names: string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
  return names.slice(0, MAX_NAMED).join(', ') + more;
}

export function describeFailure(
  { cause, code }: Failure,
  answer: Answer | undefined,
  { shell, cwd }: ProbeTarget,
  timeout: number,
): string {
  const rc = answer?.rcFile ?? 'your start-up file';
  const result = answer?.values.size ? 'only what it had exported by then is imported' : 'nothing is imported from it';
  const words: Record<Failure['cause'], [string, string]> = {
    timeout: [
      `${shell} did not finish starting within ${formatDuration(timeout)}`,
      `Make ${rc} skip what waits ${SKIP}, or run \`berth env refresh\` to try again.`,
    ],
    left: [
      `${shell} ended (${code}) before it finished starting, as it does when a start-up file runs \`exec\` or \`exit\``,
      `Make ${rc} skip that line ${SKIP}.`,
    ],
    start: [`${shell} could not be started in ${cwd} (${code})`, 'Correct SHELL and HOME, or set `shell` under [env].'],
    pipes: [`the pipe for asking ${shell} could not be made (${code})`, 'Run `berth doctor`.'],
    overflow: [`${shell} exports more than 8 MiB`, `Move large values out of ${rc} and into files.`],
  };
  return `${words[cause][0]}, so ${result}. ${words[cause][1]}`;
}

/** Names the variables of which Berth could not tell whether the user removed them, or an edit added them. */
export function describeDoubts(
  origin: LaunchOrigin,
  additions: Additions | undefined,
  decisions: Decision[],
): string[] {
  if (origin.kind !== 'old-terminal' || !additions) return [];
  const doubtful = decisions.filter(({ name }) => additions.doubtful.has(name));
  const named = (wanted: Rule): string[] => doubtful.filter(({ rule }) => rule === wanted).map(({ name }) => name);
  const lacksFolders = [...additions.doubtful].some((one) => isAbsolute(one) && !additions.added.has(one));
  const [out, filled] = [[...named('removed'), ...(lacksFolders ? ['a part of PATH'] : [])], named('filled')];
  const older = `this terminal is older than the last edit of ${origin.unread}`;
  return [
    ...(out.length
      ? [`left out ${listNames(out)}: ${older}, and you may have removed that here. To get it, open a new terminal.`]
      : []),
    ...(filled.length
      ? [
          `filled in ${listNames(filled)}: ${older}, whose last line sets that. To leave it out, use \`berth run --without\`.`,
        ]
      : []),
  ];
}

/** What the user must hear at each launch. */
export function noticesFor(
  request: EnvRequest,
  target: ProbeTarget,
  answer: Answer | undefined,
  decisions: Decision[],
): string[] {
  const notices: string[] = [];
  const { required, timeout } = request.settings;
  if (answer?.substituted) {
    notices.push(
      `${target.shell} is not a shell that Berth can ask, so it read ~/.profile with /bin/sh. Set \`shell\` under [env] to choose another.`,
    );
  }
  if (answer?.failure) notices.push(describeFailure(answer.failure, answer, target, timeout));
  if (answer?.defersLoading) {
    notices.push(
      `${target.shell} loads more at its first prompt than Berth could run, so variables from that may be missing. Make ${answer.rcFile} load it at once ${SKIP}.`,
    );
  }
  for (const [skipped, remedy] of Object.entries(REMEDIES)) {
    const names = decisions.filter(({ rule }) => rule === skipped).map(({ name }) => name);
    if (names.length) notices.push(`skipped ${listNames(names)}: ${RULES[skipped as Rule]}. ${remedy}`);
  }
  const known = decisions.filter(({ rule }) => rule !== 'missing').map(({ name }) => name);
  const missing = answer && !answer.failure ? required.filter((name) => !includesName(known, name)) : [];
  if (missing.length) {
    const [verb, object] = missing.length > 1 ? ['are', 'them'] : ['is', 'it'];
    const rc = answer?.rcFile ?? 'your start-up file';
    notices.push(
      `${listNames([...new Set(missing)])} ${verb} required, but ${target.shell} does not export ${object}. Export ${object} from ${rc}.`,
    );
  }
  for (const { name, rule, source } of decisions) {
    const refused = ['excluded', 'parent', 'internal'].includes(rule) && source === null;
    if (refused && includesName(required, name))
      notices.push(`${name} is required but not imported: ${RULES[rule]}. Set it at launch.`);
  }
  return notices;
}
