import type { LeftAlone } from '../../base/protocol/messages/reach.js';

const MOST_NAMED = 6;

/** The one line that tells the model what a kill by name did not reach. `isScoped` is set at the strict level. */
export function describeLeftAlone(tool: string, leftAlone: readonly LeftAlone[], isScoped: boolean): string {
  const named = leftAlone.slice(0, MOST_NAMED).map(({ pid, name, whose }) => `${name} (pid ${pid}, ${whose})`);
  const others = leftAlone.length > MOST_NAMED ? ` and ${leftAlone.length - MOST_NAMED} more` : '';
  const next = isScoped
    ? '`kill PID` is refused too, since reach.kill_by_name is "strict": ask the user to stop what must go.'
    : '`kill PID` works, if the user asked for that.';
  return `${tool} left alone ${named.join(', ')}${others}. A name reaches only what this session started. ${next}`;
}
