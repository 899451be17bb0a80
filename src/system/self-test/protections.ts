/** What Berth does that rests on its readings, in words for the user. */
const PROTECTIONS = {
  'clean-up': 'the clean-up of leftovers',
  memory: 'the watch on memory',
  threads: 'the count of threads',
  disk: 'the disk guard',
  pausing: 'the pausing of calls',
  'idle-stops': 'the stopping of idle brokers',
  signals: '`berth stop`',
} as const;

export type Protection = keyof typeof PROTECTIONS;

export const ALL_PROTECTIONS = Object.keys(PROTECTIONS) as Protection[];

// A leftover is judged by its age, its work and its clients. A call is not paused unless it is known to have no client.
const JUDGING: Protection[] = ['clean-up', 'pausing'];

/** The self-test's checks, in the order in which they run, and what is switched off when each fails. */
const DEPENDENTS = {
  listing: ALL_PROTECTIONS,
  parent: ALL_PROTECTIONS,
  'command-line': ALL_PROTECTIONS,
  mark: ALL_PROTECTIONS,
  caller: ALL_PROTECTIONS,
  'start-time': JUDGING,
  detachment: JUDGING,
  memory: ['memory', 'pausing'],
  'shared-memory': ['memory', 'pausing'],
  'free-memory': ['memory', 'pausing'],
  'cpu-time': JUDGING,
  threads: ['threads'],
  writes: [...JUDGING, 'disk'],
  disk: ['disk'],
  port: [...JUDGING, 'idle-stops'],
  client: [...JUDGING, 'idle-stops'],
  pipes: JUDGING,
  pause: ['pausing'],
  stop: ALL_PROTECTIONS,
} satisfies Record<string, Protection[]>;

export type CheckName = keyof typeof DEPENDENTS;

export const CHECK_NAMES = Object.keys(DEPENDENTS) as CheckName[];

export interface Failure {
  check: CheckName;
  /** It holds nothing of the user's. */
  problem: string;
}

export function switchedOffBy(failures: readonly Failure[]): Protection[] {
  return ALL_PROTECTIONS.filter((one) =>
    failures.some(({ check }) => DEPENDENTS[check].some((other) => other === one)),
  );
}

export function nameProtections(protections: readonly Protection[]): string {
  return new Intl.ListFormat('en-GB').format(protections.map((one) => PROTECTIONS[one]));
}
