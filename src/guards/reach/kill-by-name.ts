// What the stand-in for pkill, killall or fuser consults. The real tool finds the processes, the supervisor says which
// of them the call may reach, and this process signals those. The real tool never gets to send a signal, since by then
// it could find a process that nobody has judged.
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectIfRunning } from '../../base/protocol/connect.js';
import type { Connection } from '../../base/protocol/connection.js';
import type { LeftAlone, Reach } from '../../base/protocol/messages/reach.js';
import { catching } from '../../system/errors.js';
import { printable } from '../../system/printable.js';
import { isAlive, processes } from '../../system/processes.js';
import type { Identity } from '../../system/types.js';
import { deliver } from './deliver.js';
import { CALLERS_ERROR, CALLERS_OUTPUT, realTools } from './real-tools.js';
import { searchFor } from './tools/index.js';
import type { Search, SignalResult } from './tools/tool.js';

/** Once this process has written `taken` here, the helper exits with its status and does not run the real tool. */
const ANSWER = 1;
const WAIT_STEP_MS = 50;
const MOST_NAMED = 6;
/** Node puts this character in place of bytes that are not UTF-8. */
const MANGLED = '\ufffd';
/** The call helper sets this once the kernel confines the call's signals. */
const IS_SCOPED = !!process.env.BERTH_SIGNAL_SCOPE;

function print(descriptor: number, text: string): void {
  // The signals matter more than a reader that has gone or has fallen behind.
  if (text) catching(['EPIPE', 'EAGAIN', 'EBADF', 'ENOSPC', 'EIO'], () => writeSync(descriptor, text));
}

/** The one line that tells the model what a kill by name did not reach. */
function describeLeftAlone(tool: string, leftAlone: readonly LeftAlone[]): string {
  const named = leftAlone.slice(0, MOST_NAMED).map(({ pid, name, whose }) => `${name} (pid ${pid}, ${whose})`);
  const others = leftAlone.length > MOST_NAMED ? ` and ${leftAlone.length - MOST_NAMED} more` : '';
  const next = IS_SCOPED
    ? '`kill PID` is refused too, since reach.kill_by_name is "strict": ask the user to stop what must go.'
    : '`kill PID` works, if the user asked for that.';
  return `${tool} left alone ${named.join(', ')}${others}. A name reaches only what this session started. ${next}`;
}

async function signalWithin(
  supervisor: Connection,
  reach: Reach,
  signal: NodeJS.Signals,
): Promise<Map<number, SignalResult>> {
  const results = new Map<number, SignalResult>(reach.leftAlone.map(({ pid }) => [pid, 'left-alone']));
  // The scope keeps a call from signalling what an earlier call started, so the supervisor does that for it.
  const request = { realm: processes.realm(), pids: reach.within.map(({ pid }) => pid), signal };
  const relayed = IS_SCOPED ? await supervisor.request('reach.signal', request).catch(() => null) : null;
  for (const [pid, delivery] of relayed ?? deliver(reach.within, signal)) results.set(pid, delivery);
  return results;
}

/** `killall -w` has no deadline. The wait ends with the stand-in, which is what a time-out would signal. */
async function awaitEnd(targets: Identity[]): Promise<void> {
  const isWanted = (): boolean => realTools.standIn.includes(process.ppid);
  while (isWanted() && targets.some((target) => isAlive(target))) await sleep(WAIT_STEP_MS);
}

async function carryOut(tool: string, search: Search, reach: Reach, supervisor: Connection): Promise<number> {
  search.announce?.();
  // The line comes before the signals, which may end the shell that the output belongs to.
  if (reach.leftAlone.length > 0) {
    print(CALLERS_ERROR, `berth: ${printable(describeLeftAlone(tool, reach.leftAlone))}\n`);
  }
  const results = await signalWithin(supervisor, reach, search.signal);
  const { status, stdout, stderr } = search.report(results);
  print(CALLERS_OUTPUT, stdout);
  print(CALLERS_ERROR, stderr);
  if (search.waits) await awaitEnd(reach.within.filter(({ pid }) => results.get(pid) === 'sent'));
  return status;
}

/** Returns the tool's status. If it returns or throws before it has answered the helper, the real tool runs as it is. */
export async function killByName(tool: string, args: string[]): Promise<number> {
  const supervisor = args.some((word) => word.includes(MANGLED)) ? undefined : await connectIfRunning();
  const search = supervisor && searchFor(tool, args, realTools);
  if (!supervisor || !search) return 0;
  const pids = [...new Set(search.pids)].filter((pid) => !realTools.standIn.includes(pid));
  const reach = await supervisor.request('reach.judge', { realm: processes.realm(), pids });
  if (!reach) return 0;
  writeSync(ANSWER, 'taken\n');
  return carryOut(tool, search, reach, supervisor);
}
