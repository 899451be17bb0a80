// Decides which processes a call may signal by name. Nothing here reads or changes anything.
import type { Reach } from '../../base/protocol/messages/reach.js';
import type { KeptRecord } from '../../daemons/kept/record.js';
import type { Judgement } from '../../engine/judge.js';
import { knownName } from '../../engine/names.js';
import type { Verdict } from '../../engine/session-verdicts.js';
import type { ProcessInfo } from '../../engine/table.js';
import { isOwnHelper, SUPERVISOR_TITLE } from '../../system/anchor.js';
import { isCallHelper } from '../../system/call-helper.js';
import { identityOf } from '../../system/processes.js';

export interface CallContext {
  judgement: Judgement;
  /** The caller's session and workspace, and the sessions of its tree. */
  session: string;
  workspace: string;
  tree: ReadonlySet<string>;
  /** The pids of the caller's ancestors. */
  ancestors: ReadonlySet<number>;
  /** What the running sessions have spared, and why. */
  spared: readonly { pid: number; why?: string }[];
  kept: readonly Readonly<KeptRecord>[];
  brokers: readonly { name: string; mark: number }[];
}

const WITHIN_REACH = Symbol('within reach');
const BERTHS = "Berth's";
/** Whose a process is, in words, unless the call may signal it. */
type Ruling = typeof WITHIN_REACH | string;

function ruleOnSession(verdict: Verdict | undefined, { session, tree, ancestors }: CallContext): Ruling | undefined {
  if (!verdict || verdict.role === 'spared' || verdict.role === 'suspect') return undefined;
  if (verdict.role === 'launcher') return BERTHS;
  // A member that relays and is no call helper has started the agent. One above the call is the real agent behind a
  // script that was launched in its place, or a part of that agent.
  const isAboveCall = verdict.role === 'member' && verdict.call === undefined && ancestors.has(verdict.process.pid);
  if (verdict.role !== 'member' || verdict.relays || isAboveCall) {
    return verdict.session === session ? "this session's agent" : `the agent of session ${verdict.session}`;
  }
  return tree.has(verdict.session) ? WITHIN_REACH : `session ${verdict.session}'s`;
}

function ruleOnKept({ stay, name, reason, workspace, session }: Readonly<KeptRecord>, context: CallContext): Ruling {
  // Programs on the spare list, such as tmux, may serve the user whoever started them.
  if (stay.kind === 'spared') return `spared: ${reason}`;
  const isOwn = workspace === context.workspace || (session !== null && context.tree.has(session));
  return isOwn ? WITHIN_REACH : `kept as ${name} for ${workspace}`;
}

function ruleOnDaemons(context: CallContext): Map<number, Ruling> {
  const { judgement, kept, brokers } = context;
  const rulings = new Map<number, Ruling>();
  for (const record of kept) {
    const family = judgement.familyOf({ kind: 'kept', mark: record.mark });
    for (const { pid } of family) rulings.set(pid, ruleOnKept(record, context));
  }
  for (const { name, mark } of brokers) {
    const family = judgement.familyOf({ kind: 'broker', mark });
    for (const { pid } of family) rulings.set(pid, `the shared broker ${name}'s`);
  }
  return rulings;
}

export function judgeReach(targets: readonly ProcessInfo[], context: CallContext): Reach {
  const daemons = ruleOnDaemons(context);
  const rule = ({ pid, argv }: ProcessInfo): Ruling => {
    if (isCallHelper(argv) || isOwnHelper(argv) || argv[0] === SUPERVISOR_TITLE) return BERTHS;
    const verdict = context.judgement.verdicts.get(pid);
    const ruling = ruleOnSession(verdict, context) ?? daemons.get(pid);
    if (ruling) return ruling;
    if (verdict?.role === 'spared') {
      const why = verdict.why ?? context.spared.find((one) => one.pid === pid)?.why;
      return `spared: ${why ?? 'it may serve the user'}`;
    }
    // The only other family is that of a shell which Berth asks for its environment.
    return context.judgement.inFamily(pid) ? BERTHS : "the user's";
  };
  const reach: Reach = { within: [], leftAlone: [] };
  for (const target of targets) {
    const whose = rule(target);
    // The kernel cuts the supervisor's name short.
    const name = target.argv[0] === SUPERVISOR_TITLE ? SUPERVISOR_TITLE : knownName(target);
    if (whose === WITHIN_REACH) reach.within.push(identityOf(target));
    else reach.leftAlone.push({ pid: target.pid, name, whose });
  }
  // The line has room for only a few, and Berth's own are the least likely to have been meant.
  reach.leftAlone.sort((a, b) => Number(a.whose === BERTHS) - Number(b.whose === BERTHS));
  return reach;
}
