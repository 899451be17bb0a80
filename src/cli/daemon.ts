import type { Command } from 'commander';
import { askIfRunning } from '../base/protocol/connect.js';
import type { Result } from '../base/protocol/operations.js';
import { recordedSupervisor } from '../base/protocol/supervisor-record.js';
import { hasExited, killSupervisor } from '../engine/hung-supervisor/replace.js';
import { berthPaths } from '../system/paths.js';
import { plural, printable, say } from '../system/printable.js';
import { print, printJson } from './output.js';

const ANSWER_MS = 5000;

async function tell<Name extends 'daemon.status' | 'daemon.stop'>(op: Name): Promise<Result<Name> | undefined> {
  return recordedSupervisor(berthPaths())?.stopped ? undefined : askIfRunning<Name>(op, {}, ANSWER_MS);
}

async function showStatus({ json }: { json?: boolean }): Promise<void> {
  const paths = berthPaths();
  const status = await tell('daemon.status');
  const pid = status?.pid ?? recordedSupervisor(paths)?.pid ?? null;
  if (json)
    printJson({
      running: pid !== null,
      responding: !!status,
      ...status,
      pid,
      state: paths.state,
      socket: paths.socket,
      config: paths.config,
    });
  else if (status) {
    print(`running: pid ${pid}, version ${status.version}, ${plural(status.sessions, 'session')}`);
    print(printable(`caps: ${status.protection} (${status.reason})`));
  } else
    print(
      pid ? `pid ${pid} does not answer. Run \`berth daemon stop\` to replace it.` : 'not running; it starts on demand',
    );
}

/** False if none was running. */
export async function stopSupervisor(): Promise<boolean> {
  const paths = berthPaths();
  const supervisor = recordedSupervisor(paths);
  const asked = await tell('daemon.stop');
  if (supervisor && !(await hasExited(supervisor, asked ? ANSWER_MS : 0)))
    await killSupervisor(paths, supervisor, 'did not obey `berth daemon stop`');
  return !!(supervisor || asked);
}

async function stop(): Promise<void> {
  say(
    (await stopSupervisor())
      ? 'the supervisor has stopped. Sessions carry on, and the next command starts another.'
      : 'no supervisor is running. Nothing to do.',
  );
}

export function registerDaemon(program: Command): void {
  const daemon = program.command('daemon').description('inspect or stop the supervisor');
  daemon
    .command('status')
    .description('say whether it runs, without starting it')
    .option('--json', 'print JSON')
    .action(showStatus);
  daemon.command('stop').description('stop it, leaving sessions and brokers running').action(stop);
}
