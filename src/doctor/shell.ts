import type { CheckContext, Finding } from '../agents/finding.js';
import { formatDuration } from '../base/text/units.js';
import { refreshEnvironment } from '../env/client.js';
import { berthPaths } from '../system/paths.js';
import { plural } from '../system/printable.js';

const SLOW_MS = 2000;

/** Asks the shell afresh, since a cached answer says nothing of how long the next one will take. */
export async function checkShell({ listing }: CheckContext): Promise<Finding[]> {
  const check = 'shell';
  if (!listing)
    return [
      { check, level: 'note', message: 'not asked, for want of a supervisor', remedy: 'Repair the supervisor first.' },
    ];
  const began = performance.now();
  // A copy of the environment is filled in even in an up-to-date terminal, as an editor's launch would be.
  const { shell, status, variables, uncacheable, untrusted, ...report } = await refreshEnvironment({
    env: { ...process.env },
  });
  const ms = performance.now() - began;
  // The config has a finding of its own.
  const notices = report.notices.filter((notice) => !notice.startsWith(berthPaths().config));
  if (status === 'skipped')
    return [{ check, level: 'note', message: 'not asked, because BERTH_PROBE is set', remedy: 'Unset it.' }];
  if (status === 'failed') {
    const message = `${shell} gave no answer after ${formatDuration(ms)}, so sessions lack your terminal's variables`;
    return [
      { check, level: 'problem', message, items: notices, remedy: 'Correct that, then run `berth env refresh`.' },
    ];
  }
  const added = variables.filter(({ source }) => source !== null && source !== 'launch' && source !== 'parent').length;
  const message = `${shell} answered in ${formatDuration(ms)}, and gives sessions ${plural(added, 'variable')}`;
  const slow = 'To start sooner, have your start-up files skip slow steps when BERTH_PROBE is set.';
  const findings: Finding[] = [
    ms > SLOW_MS ? { check, level: 'note', message, remedy: slow } : { check, level: 'ok', message },
  ];
  const items = [
    ...notices,
    ...(uncacheable ? [`it is asked at every launch, because ${uncacheable}`] : []),
    ...untrusted.map((tool) => `${tool} has a file here that you have not trusted, so it is left out`),
  ];
  if (items.length === 0) return findings;
  return [
    ...findings,
    { check, level: 'note', message: plural(items.length, 'remark'), items, remedy: 'See `berth env`.' },
  ];
}
