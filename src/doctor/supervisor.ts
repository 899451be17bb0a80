import type { Finding, Repairs } from '../agents/finding.js';
import { connect } from '../base/protocol/connect.js';
import type { SupervisorStatus } from '../base/protocol/protocol.js';
import { recordedSupervisor } from '../base/protocol/supervisor-record.js';
import { killSupervisor } from '../engine/hung-supervisor/replace.js';
import { errorCode, errorMessage } from '../system/errors.js';
import { berthPaths } from '../system/paths.js';
import { plural } from '../system/printable.js';
import type { Identity } from '../system/types.js';

const ANSWER_MS = 10_000;
/** Doctor is often run on a machine that is thrashing. A start that fails is reported at once. */
const START_MS = 40_000;
const OFF = 'Agents still run, but without the login environment, caps or clean-up.';

/** For each reason why the kernel does not enforce the caps, how to get it to. */
const TO_KERNEL_CAPS: readonly [RegExp, string][] = [
  [/turned off/, 'For kernel caps, remove `cgroup = "off"` from the config, then run `berth daemon stop`.'],
  [/user manager/, 'For kernel caps, run `loginctl enable-linger`, then `berth daemon stop`.'],
  [/controller/, 'For kernel caps, have the memory and pids controllers delegated, then run `berth daemon stop`.'],
  [
    /systemd does not run/,
    'For kernel caps, enable systemd, or name a delegated cgroup as `cgroup` under [supervisor].',
  ],
  [/no cgroup v2|macOS/, 'Nothing better is available here. Leave some room between the caps and all of the memory.'],
];

function describeProtection({ protection, reason }: SupervisorStatus): Finding {
  const check = 'protection';
  if (protection !== 'watchdog')
    return { check, level: 'ok', message: `${protection}: the kernel enforces the caps (${reason})` };
  const remedy = TO_KERNEL_CAPS.find(([pattern]) => pattern.test(reason))?.[1];
  return {
    check,
    level: 'note',
    message: `watchdog: the caps are enforced by polling, so a fast runaway overshoots them (${reason})`,
    remedy: remedy ?? 'For kernel caps, correct that, then run `berth daemon stop`.',
  };
}

function describeRunning({ pid, version, sessions }: SupervisorStatus): Finding {
  const message = `running: pid ${pid}, version ${version}, ${plural(sessions, 'session')}`;
  return { check: 'supervisor', level: 'ok', pids: [pid], message };
}

async function replace(supervisor: Identity): Promise<Repairs> {
  await killSupervisor(berthPaths(), supervisor, 'did not answer `berth doctor`');
  return { done: [`replaced the supervisor (pid ${supervisor.pid}), which did not answer`] };
}

function describeHung(supervisor: Identity, how: string): Finding {
  return {
    check: 'supervisor',
    level: 'problem',
    pids: [supervisor.pid],
    message: `the supervisor (pid ${supervisor.pid}) ${how}. ${OFF}`,
    remedy: 'Run `berth doctor --fix` or `berth daemon stop`. The next supervisor takes over the sessions.',
    fix: (): Promise<Repairs> => replace(supervisor),
  };
}

async function askStatus(): Promise<SupervisorStatus> {
  const connection = await connect({ timeoutMs: START_MS });
  return connection.request('daemon.status', {}, ANSWER_MS).finally(() => connection.close());
}

/** Starts the supervisor if need be, since only it can find out what the machine allows. */
export async function checkSupervisor(): Promise<{ answers: boolean; findings: Finding[] }> {
  const paths = berthPaths();
  const before = recordedSupervisor(paths);
  if (before?.stopped) return { answers: false, findings: [describeHung(before, 'is suspended')] };
  try {
    // The first try can meet a supervisor that is leaving for being idle.
    const status = await askStatus().catch((error) =>
      errorCode(error) === 'disconnected' ? askStatus() : Promise.reject(error),
    );
    return { answers: true, findings: [describeRunning(status), describeProtection(status)] };
  } catch (error) {
    // A socket that a sandbox hides says nothing about the supervisor behind it.
    const hung = errorCode(error) === 'timeout' && recordedSupervisor(paths);
    if (hung) return { answers: false, findings: [describeHung(hung, 'does not answer')] };
    const message = `${errorMessage(error).replace(' Run `berth doctor`.', '')} ${OFF}`;
    const remedy = recordedSupervisor(paths)
      ? 'If the machine is busy, try again. Otherwise run `berth daemon stop`, outside any sandbox.'
      : `Make ${paths.root} a writable directory of yours, or set BERTH_HOME to one. If it is one, install Berth again.`;
    return { answers: false, findings: [{ check: 'supervisor', level: 'problem', message, remedy }] };
  }
}
