import { text } from 'node:stream/consumers';
import { logFault } from '../base/log/faults.js';
import { joinWhenPossible, type LateJoin } from '../client/join.js';
import { setMark } from '../engine/marks.js';
import { KEPT } from '../engine/owner.js';
import { HELPER_NAME } from '../system/anchor.js';
import { closeInheritedDescriptors, retitle } from '../system/commands.js';
import { identify, processes } from '../system/processes.js';

async function main(): Promise<void> {
  const self = identify(process.pid);
  if (self) setMark(processes, self, KEPT);
  retitle(HELPER_NAME);
  closeInheritedDescriptors();
  const input = await text(process.stdin);
  if (input) await joinWhenPossible(JSON.parse(input) as LateJoin);
}

main().catch((error: unknown) => logFault('joining a session late', error));
