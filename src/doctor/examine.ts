import type { AgentChecks } from '../agents/checks.js';
import type { Check, CheckContext, Finding } from '../agents/finding.js';
import { AGENTS } from '../agents/index.js';
import { logEvent } from '../base/log/events.js';
import { errorMessage } from '../system/errors.js';
import { berthPaths } from '../system/paths.js';
import { readListing } from '../view/listing.js';
import { checkAgents } from './agents.js';
import { checkBrokers } from './brokers.js';
import { checkAlerts, checkMemoryFiles } from './listed.js';
import { Machine } from './machine.js';
import { checkReach } from './reach.js';
import { checkOutsiders, checkSessions } from './residents.js';
import { checkSelfTest } from './self-test.js';
import { checkShell } from './shell.js';
import { checkConfig, checkLog, checkState } from './state.js';
import { checkSupervisor } from './supervisor.js';
import { checkSuspects } from './suspects.js';

export interface Examination {
  findings: Finding[];
  /** What `--fix` did, and what it could not. */
  fixed: string[];
  failed: string[];
}

const ANSWER_MS = 30_000;

/** The table is read before the listing, so that a session which starts in between is not taken for a lost one. */
async function checkProcesses(context: CheckContext, ofAgents: Map<string, AgentChecks>): Promise<Finding[]> {
  const machine = new Machine(ofAgents);
  const listing = context.listing && (await readListing(ANSWER_MS));
  return [
    ...(listing ? checkSessions(listing) : []),
    ...checkOutsiders(machine, listing),
    ...checkSuspects(machine, listing),
  ];
}

async function allChecks(): Promise<Check[]> {
  const ofAgents = new Map<string, AgentChecks>();
  for (const agent of AGENTS) ofAgents.set(agent.name, await agent.loadChecks());
  return [
    checkSelfTest,
    checkState,
    checkConfig,
    checkReach,
    checkShell,
    checkAgents,
    ...[...ofAgents.values()].flatMap(({ files = [] }) => files),
    checkBrokers,
    (context) => checkProcesses(context, ofAgents),
    checkAlerts,
    checkMemoryFiles,
    checkLog,
  ];
}

async function runChecks(): Promise<Finding[]> {
  const { answers, findings } = await checkSupervisor();
  const context: CheckContext = { listing: undefined };
  const look: Check = async (): Promise<Finding[]> => {
    if (answers) context.listing = await readListing(ANSWER_MS);
    return [];
  };
  for (const check of [look, ...(await allChecks())]) {
    try {
      findings.push(...(await check(context)));
    } catch (error) {
      // One check's failure must not hide what the others would find.
      const message = `a check could not finish: ${errorMessage(error)}`;
      const remedy = 'Correct that, then run `berth doctor` again.';
      findings.push({ check: 'doctor', level: 'problem', message, remedy });
    }
  }
  return findings;
}

/** A repair can bring the next fault to light, as a directory that is readable again does its files. */
const ROUNDS = 3;

/** With `fix`, the findings are those that are left afterwards. */
export async function examine(fix: boolean): Promise<Examination> {
  const result: Examination = { findings: await runChecks(), fixed: [], failed: [] };
  const tried = new Set<string>();
  const keyOf = ({ check, paths, pids }: Finding): string => `${check} ${paths?.[0] ?? pids}`;
  for (let round = 0; fix && round < ROUNDS; round++) {
    const fixable = result.findings.filter((finding) => finding.fix && !tried.has(keyOf(finding)));
    if (fixable.length === 0) break;
    for (const finding of fixable) {
      tried.add(keyOf(finding));
      try {
        const { done = [], problems = [] } = (await finding.fix?.()) ?? {};
        result.fixed.push(...done);
        result.failed.push(...problems);
      } catch (error) {
        result.failed.push(errorMessage(error));
      }
    }
    result.findings = await runChecks();
  }
  for (const message of result.fixed)
    logEvent(berthPaths().state, { event: 'repaired', message: `doctor: ${message}` });
  // Telling the user to run the repair that has just failed would send them round in a circle.
  const remedy = 'The repair did not help. Check who owns these files, or move them away.';
  for (const finding of result.findings)
    if (finding.fix && tried.has(keyOf(finding))) Object.assign(finding, { fix: undefined, remedy });
  return result;
}
