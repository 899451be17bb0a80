import type { RefreshedSession } from '../base/protocol/messages/env-report.js';
import { shellQuote } from '../system/printable.js';

function findingsOf({ status, changed, removed, differing, filtered }: RefreshedSession): string[] {
  if (status === 'skipped') return ['takes no variables from Berth while it runs. Start it again to get them'];
  if (status === 'failed') return ['keeps what it had, because this failed. Run `berth env` in its folder'];
  const command = `berth env refresh ${differing.map(shellQuote).join(' ')}`;
  const findings = [
    changed.length > 0 && `has the current ${changed.join(', ')}`,
    removed.length > 0 && `no longer has ${removed.join(', ')}`,
    differing.length > 0 && `keeps its launch's ${differing.join(', ')}. For the shell's, run \`${command}\``,
    filtered.length > 0 &&
      `lacks ${filtered.join(', ')}, as its agent filters variables. List what it may have in env.names`,
  ].filter((finding) => finding !== false);
  return findings.length > 0 ? findings : ['has what it started with'];
}

/** What a refresh has done for the next call of each running session, by name only. */
export function describeSessions(sessions: readonly RefreshedSession[]): string[] {
  return sessions.flatMap((one) => [
    `Session ${one.id} (${one.agent} in ${one.workspace})`,
    ...findingsOf(one).map((finding) => `  ${finding}.`),
  ]);
}
