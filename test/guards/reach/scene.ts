import { copyFileSync } from 'node:fs';
import { startIsland } from '../../doctor/island.js';
import { Box, need, which } from '../../support/box.js';

export const TOOLS = ['pkill', 'killall', 'fuser'];

/** A kill by name reaches all that it can see, so these tests run only in a pid namespace of their own. */
export function openScene(context, ...programs: string[]) {
  need(context, TOOLS.every(which), 'procps and psmisc');
  const box = new Box();
  const { sh } = startIsland(context, box);
  for (const name of programs) copyFileSync(which('sleep'), box.path(name));
  let scripts = 0;
  /** A line that runs the script as one call. The script is in a file, where no pattern matches it. */
  const call = (script: string) => `"$BERTH_SHELL" ${box.write(`.script-${scripts++}`, script)}`;
  /** A line that runs the script as an agent. */
  const agent = (script: string) => `berth run --no-env -- bash ${box.write(`.script-${scripts++}`, script)}`;
  return { box, sh, call, agent };
}
