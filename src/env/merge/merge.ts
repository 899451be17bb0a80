import { delimiter } from 'node:path';
import type { Decision, Layer, Rule } from '../../base/protocol/messages/env-rules.js';
import { spellingKey } from '../../system/variables.js';
import { execBytes, MAX_TOTAL_BYTES, tooLarge } from '../limits.js';
import { isLibraryPath, isPath } from '../names.js';
import type { Exported } from '../probe/answer.js';
import type { Variables } from '../request.js';
import { appendMissing, mergePath, spelledAs, splitPath } from './path.js';
import type { Policy } from './policy.js';

export interface Inputs {
  launch: Variables;
  home: string;
  shell: Exported;
  /** Later layers win. Null takes the shell's value away. */
  project: Map<string, { value: string | null; layer: Layer }>;
  /** The shell gave its whole answer, so a name that it lacks has been deleted. */
  complete: boolean;
  /** For a launch from an old terminal: the only names, and folders of PATH, that may be filled in. */
  added: Set<string> | undefined;
  /** Names whose value at launch leads to a socket that has gone. */
  deadSockets: Set<string>;
  /** Whether the value at launch is one that a parent session imported, and so nobody's choice. */
  isInherited(name: string, value: string): boolean;
  policy: Policy;
}

export interface Merged extends Decision {
  value: string | undefined;
  /** The value at launch. */
  before: string | undefined;
}

/** One name as each side has it. */
interface Sides {
  name: string;
  launch?: string;
  shell?: string;
  project?: { value: string | null; layer: Layer };
  unusable?: Rule;
}

function gather({ launch, shell, project }: Inputs): Map<string, Sides> {
  const all = new Map<string, Sides>();
  const note = (name: string, side: Omit<Sides, 'name'>): void =>
    void all.set(spellingKey(name), { name, ...all.get(spellingKey(name)), ...side });
  for (const [name, value] of Object.entries(launch)) note(name, { launch: value });
  for (const [name, value] of shell.values) note(name, { shell: value });
  for (const [name, unusable] of shell.unusable) note(name, { unusable });
  for (const [name, layered] of project) note(name, { project: layered });
  return all;
}

function decide({ name, launch, shell, project, unusable }: Sides, inputs: Inputs): Merged {
  const outcome = (rule: Rule, source: Merged['source'], value?: string): Merged => ({
    name,
    rule,
    source: value === undefined ? null : source,
    value,
    before: launch,
  });
  const inherited = launch !== undefined && !isPath(name) && inputs.isInherited(name, launch);
  const chosen = inherited ? undefined : launch;
  const offered = project ? (project.value ?? undefined) : shell;
  const layer = project?.layer ?? 'shell';
  const refusal = inputs.policy.refusal(name);

  if (refusal === 'without') return outcome(refusal, null);
  if (refusal === 'terminal') return outcome(refusal, 'launch', launch);
  if (offered === undefined && !unusable && chosen !== undefined) return outcome('launch-only', 'launch', chosen);
  if (refusal && chosen === undefined) return outcome(refusal, null);
  if (refusal) return outcome(chosen === offered ? 'same' : refusal, 'launch', chosen);
  if (offered === undefined) {
    if (unusable) return outcome(unusable, 'launch', chosen);
    return inherited && !inputs.complete ? outcome('inherited', 'parent', launch) : outcome('missing', null);
  }
  const mayFill = (exported: string): boolean => inputs.added?.has(exported) ?? true;
  if (isPath(name)) {
    const own = splitPath(launch, inputs.home, true);
    const split = (path: string | undefined): string[] => spelledAs(own, splitPath(path, inputs.home));
    const known = new Set(own);
    const entries = mergePath(own, split(shell), split(project?.value ?? undefined)).filter(
      (entry) => known.has(entry) || mayFill(entry),
    );
    const value = entries.join(delimiter);
    return value === launch ? outcome('same', 'launch', launch) : outcome('path-merged', layer, value);
  }
  if (chosen === undefined)
    return mayFill(name) || inputs.policy.prefersShell(name)
      ? outcome('filled', layer, offered)
      : outcome('removed', null);
  if (chosen === offered) return outcome('same', 'launch', chosen);
  if (inputs.policy.prefersShell(name)) return outcome('listed', layer, offered);
  if (inputs.deadSockets.has(name)) return outcome('dead-socket', layer, offered);
  if (isLibraryPath(name) && chosen !== shell) {
    const value = appendMissing(chosen, offered);
    return value === chosen ? outcome('same', 'launch', chosen) : outcome('path-merged', layer, value);
  }
  // A value that merely came from the rc is no choice against the project's.
  return chosen === shell ? outcome('project', layer, offered) : outcome('launch-wins', 'launch', chosen);
}

export function isSupplied({ source }: Decision): boolean {
  return source !== null && source !== 'launch';
}

function withdraw(merged: Merged, rule: Rule): void {
  Object.assign(merged, { rule, value: merged.before, source: merged.before === undefined ? null : 'launch' });
}

/** The largest go first, which loses the fewest. */
function fitLimits(all: Merged[]): void {
  const cost = (name: string, value: string | undefined): number => (value === undefined ? 0 : execBytes(name, value));
  const growth = ({ name, value, before }: Merged): number => cost(name, value) - cost(name, before);
  let total = all.reduce((sum, { name, value }) => sum + cost(name, value), 0);
  for (const merged of all.filter(isSupplied).sort((a, b) => growth(b) - growth(a))) {
    const large = tooLarge(merged.name, merged.value ?? '');
    if (!large && (total <= MAX_TOTAL_BYTES || growth(merged) <= 0)) continue;
    total -= growth(merged);
    withdraw(merged, large ? 'too-large' : 'over-total');
  }
}

/** Decides every name that the launch, the shell or the project has. */
export function merge(inputs: Inputs): Merged[] {
  const all = [...gather(inputs).values()].map((sides) => decide(sides, inputs));
  const [socket, pid] = ['SSH_AUTH_SOCK', 'SSH_AGENT_PID'].map((wanted) => all.find(({ name }) => name === wanted));
  if (socket?.rule === 'launch-wins' && pid?.rule === 'filled') withdraw(pid, 'other-agent');
  fitLimits(all);
  return all.sort((a, b) => (a.name < b.name ? -1 : 1));
}
