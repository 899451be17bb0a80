import type { Followed } from './look.js';
import type { Tally } from './tally.js';
import type { Share } from './verdict.js';
import type { Writer } from './writers.js';

/** A copy is about as large as what was printed. An agent may escape the text, and a terminal adds to it. */
const COPY_RATIO = { least: 1 / 2, most: 4 } as const;

export interface Suspect extends Share {
  writer: Writer;
  /** The files that it is answerable for. */
  tally: Tally;
  /** The files are the agent's, which copies the call's output into them. */
  throughAgent: boolean;
}

/** The call whose output an agent is copying to its files, if the amounts at the last look bear that out. */
function sourceOfCopy(agent: Followed, calls: readonly Followed[]): Writer | undefined {
  const { latest } = agent.tally;
  if (latest <= 0) return undefined;
  const [loudest] = calls
    .filter(({ writer, hasBaseline }) => hasBaseline && writer.session === agent.writer.session)
    .map(({ writer, counter, tally }) => ({ writer, printed: counter.printed(writer.processes) - tally.latest }))
    .sort((a, b) => b.printed - a.printed);
  const ratio = (loudest?.printed ?? 0) / latest;
  return ratio >= COPY_RATIO.least && ratio <= COPY_RATIO.most ? loudest?.writer : undefined;
}

/** The calls that have added to a file system, by themselves or through their agent. */
export function suspectsAmong(followed: readonly Followed[], floorFor: (writer: Writer) => number): Suspect[] {
  const calls = followed.filter(({ writer }) => writer.call);
  return followed.flatMap((one): Suspect[] => {
    const writer = one.writer.call ? one.writer : sourceOfCopy(one, calls);
    const { tally } = one;
    if (!writer || tally.recent <= 0) return [];
    const { total, recent, latest } = tally;
    return [{ writer, tally, throughAgent: !one.writer.call, total, recent, latest, floor: floorFor(writer) }];
  });
}
