// Mistakes that someone could make in the engine, and the invariant that must catch each. `from` must occur once in `file`.
const FOREIGN = 'a foreign process was signalled';
const LEFTOVER = 'a provable leftover lives on';

export const PLANTED_FAULTS = [
  {
    name: 'the judge trusts a copied variable where there are tags',
    file: 'ownership/session-verdicts.ts',
    from: "const byMarker = evidence.proof === 'marker';",
    to: 'const byMarker = false;',
    caughtAs: FOREIGN,
  },
  {
    name: 'the judge remembers a process by its pid alone',
    file: 'ownership/session-verdicts.ts',
    from: 'known.filter(find)',
    to: 'known',
    caughtAs: FOREIGN,
  },
  {
    name: 'the judge ignores the spare list',
    file: 'ownership/session-verdicts.ts',
    from: 'if (match.label) return match.label;',
    to: '',
    caughtAs: FOREIGN,
  },
  {
    name: 'the judge forgets what only ancestry proved',
    file: 'ownership/session-verdicts.ts',
    from: 'known.filter(find)',
    to: '[]',
    caughtAs: LEFTOVER,
  },
  {
    name: "the judge condemns a session's other calls with the one that is stopped",
    file: 'ownership/judge.ts',
    from: 'call === owner.call',
    to: 'call !== undefined',
    caughtAs: FOREIGN,
  },
  {
    name: 'the judge spares nothing that a broker or a probe started',
    file: 'ownership/families.ts',
    from: 'claim.spares(candidate)',
    to: 'false',
    caughtAs: FOREIGN,
  },
  {
    name: 'the reaper never goes on to KILL',
    file: 'ownership/escalation.ts',
    from: 'killing || !HAS_POLITE_STOP',
    to: 'false',
    caughtAs: LEFTOVER,
  },
  {
    name: 'the reaper gives no grace period',
    file: 'ownership/escalation.ts',
    from: 'now + graceMs',
    to: 'now',
    caughtAs: 'KILL came within the grace period',
  },
  {
    name: 'the reaper kills a group that holds a bystander',
    file: 'ownership/reaper.ts',
    from: ' || hasBystander(owner, targets, survey)',
    to: '',
    caughtAs: `${FOREIGN}: cgroup.kill`,
    // About one round in 125 shows it. Starting at one that does only saves time.
    seed: 141,
  },
  {
    name: 'the store does not wait for a resource',
    file: 'sessions/store.ts',
    from: '.includes(false)',
    to: '.includes(undefined)',
    caughtAs: 'a record went before its resources',
  },
  {
    name: 'the reaper throws, which the pass would log and survive',
    file: 'ownership/reaper.ts',
    from: 'escalation.record(step, delivery);',
    to: 'escalation.record(undefined, delivery);',
    caughtAs: 'the engine threw',
  },
];
