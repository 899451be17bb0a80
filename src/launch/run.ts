import { basename } from 'node:path';
import { LAUNCHER_STAND_INS } from '../agents/launch-plan.js';
import { installShim, packagedHelper, wayToBerth } from '../system/call-helper.js';
import { become } from '../system/commands.js';
import { bestEffort, UNREACHABLE } from '../system/errors.js';
import { encodeFields } from '../system/helper-fields.js';
import { inheritedDescriptors } from '../system/inheritance.js';
import type { RunOptions } from './arguments.js';
import { runWithoutHelper } from './without-helper.js';

/** `berth run`. This process becomes the helper, which is the launcher from there on. */
export async function runSession(options: RunOptions): Promise<never> {
  const descriptors = inheritedDescriptors();
  const { argv, adapter, ...flags } = options;
  // These two need a parent that has a timer and can write JSON, so Node stays.
  if (options.timeoutMs || options.reportFile) return runWithoutHelper(options, descriptors);
  // On macOS a process has the name of its file, so the helper starts under the agent's name if it has a copy by that.
  const namesake = LAUNCHER_STAND_INS.find(({ path }) => basename(path) === basename(argv[0] ?? ''));
  const helper = (namesake && installShim(namesake)) ?? packagedHelper();
  if (helper) {
    process.env.BERTH_LAUNCH = encodeFields({ ...wayToBerth(), agent: adapter.name, options: JSON.stringify(flags) });
    bestEffort(UNREACHABLE, () => become(helper, argv, descriptors));
    delete process.env.BERTH_LAUNCH;
  }
  return runWithoutHelper(options, descriptors);
}
