import type { CheckContext, Finding } from '../agents/finding.js';
import { nameFault } from '../base/log/faults.js';
import { ask } from '../base/protocol/connect.js';
import { recordedSupervisor } from '../base/protocol/supervisor-record.js';
import { failsAlike, SelfTestRecord } from '../base/store/self-test-record.js';
import { berthPaths } from '../system/paths.js';
import { isSandboxed } from '../system/processes.js';
import { known } from '../system/reading.js';
import {
  ALL_PROTECTIONS,
  CHECK_NAMES,
  type Failure,
  nameProtections,
  type Protection,
  switchedOffBy,
} from '../system/self-test/protections.js';
import { runSelfTest } from '../system/self-test/run.js';
import { NoAnswer } from '../system/self-test/subject.js';
import { countClients } from '../system/sockets.js';
import { system } from '../system/source.js';
import { settingsHere } from './state.js';

/** Either the checks that failed, or why the test could not be made. */
type Outcome = { failures: Failure[] } | { obstacle: string };

let made: Promise<Outcome> | undefined;

/** One run serves all of a command, since no repair changes what the system answers. */
export function selfTest(): Promise<Outcome> {
  made ??= runSelfTest(system).then(
    (failures) => ({ failures }),
    (error: unknown) => ({ obstacle: error instanceof NoAnswer ? error.message : `it met with ${nameFault(error)}` }),
  );
  return made;
}

export function describeSelfTest(outcome: Outcome): Finding {
  const check = 'self-test';
  if ('obstacle' in outcome) {
    const remedy = 'Run `berth doctor` outside any sandbox, with room in the temporary folder.';
    return { check, level: 'note', message: `it could not be made, because ${outcome.obstacle}`, remedy };
  }
  const { failures } = outcome;
  if (failures.length === 0) return { check, level: 'ok', message: `all ${CHECK_NAMES.length} checks pass` };
  return {
    check,
    level: 'problem',
    message: `${failures.length} of ${CHECK_NAMES.length} checks failed, which switches off ${nameProtections(switchedOffBy(failures))}`,
    items: failures.map(({ check, problem }) => `${check}: ${problem}`),
    remedy: 'Send what `berth doctor --report` prints with a bug report.',
  };
}

/** The protections that this system can't give, or that the config has turned off in this workspace. */
function leftOut(): Partial<Record<Protection, string | false>> {
  const { socket } = berthPaths();
  const { limits, sharing } = settingsHere();
  const [lacking, unwanted] = ['this system has no means for', 'the config turns off'];
  return {
    disk: limits.disk_floor === 'off' && unwanted,
    pausing: system.processes.hasSignals ? !sharing.enabled && unwanted : lacking,
    'idle-stops': !known(countClients([socket]))?.has(socket) && lacking,
  };
}

function describeProtections(failures: readonly Failure[]): Finding {
  const reasons = leftOut();
  for (const protection of switchedOffBy(failures)) reasons[protection] = 'the self-test has switched off';
  const on = ALL_PROTECTIONS.filter((protection) => !reasons[protection]);
  const items = [...new Set(Object.values(reasons))].flatMap((reason) =>
    reason ? `${reason} ${nameProtections(ALL_PROTECTIONS.filter((one) => reasons[one] === reason))}` : [],
  );
  const finding = {
    check: 'switched-on',
    message: nameProtections(on) || 'nothing',
    ...(items.length > 0 && { items }),
  };
  if (failures.length === 0) return { ...finding, level: 'ok' };
  return {
    ...finding,
    level: 'note',
    remedy: 'Berth tests again whenever the supervisor starts, and in `berth doctor`.',
  };
}

/** Has the supervisor go by what the test finds, and says what is on as a result. */
export async function checkSelfTest({ listing }: CheckContext): Promise<Finding[]> {
  const paths = berthPaths();
  const [outcome, record] = [await selfTest(), new SelfTestRecord(paths.state)];
  // Without a supervisor nothing is on, which another finding says.
  if (!listing) return [describeSelfTest(outcome)];
  const supervisor = recordedSupervisor(paths);
  // What fails in a sandbox says nothing of what the supervisor can read.
  const seesAlike = !!supervisor && !isSandboxed(process.pid, supervisor.pid);
  if (seesAlike && 'failures' in outcome && !failsAlike(record.read(), outcome.failures)) {
    record.write({ failures: outcome.failures, isTold: true });
    await ask('daemon.recover', {});
  }
  const inForce = record.read() ?? outcome;
  return [describeSelfTest(outcome), describeProtections('failures' in inForce ? inForce.failures : [])];
}
