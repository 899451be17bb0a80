import { text } from 'node:stream/consumers';
import { logFault } from '../log/faults.js';
import { setMark } from '../ownership/marks.js';
import { KEPT } from '../ownership/owner.js';
import { HELPER_NAME } from '../platform/anchor.js';
import { closeInheritedDescriptors } from '../platform/lock.js';
import { identify, processes } from '../platform/processes.js';
import { retitle } from '../platform/title.js';
import { joinWhenPossible, type LateJoin } from '../sessions/joining/join.js';

async function main(): Promise<void> {
  const self = identify(process.pid);
  if (self) setMark(processes, self, KEPT);
  retitle(HELPER_NAME);
  closeInheritedDescriptors();
  const input = await text(process.stdin);
  if (input) await joinWhenPossible(JSON.parse(input) as LateJoin);
}

main().catch((error: unknown) => logFault('joining a session late', error));
