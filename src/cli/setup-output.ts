// The wording that `berth setup` and `berth uninstall` share.
import type { ListedChange, Obstacle } from '../setup/change.js';
import type { SetupResult } from '../setup/run.js';
import { say } from '../system/printable.js';
import { printLines } from './output.js';

const DONE = { create: 'created', edit: 'edited', remove: 'removed' };

export const AFTER_LAUNCHERS_GO = [
  'In a bash that is already open, run `hash -r`, or it will go on looking for the launchers.',
  "If an IDE's settings name a launcher, take that out.",
];

export function listChanges(changes: ListedChange[], planned: boolean = false): string[] {
  return changes.map(({ file, action, emptied }) => {
    const why = emptied ? ' (setup made it, and it holds nothing of yours)' : '';
    return `  ${planned ? `would ${action}` : DONE[action]} ${file}${why}`;
  });
}

export function listAgents(names: string[]): string {
  return new Intl.ListFormat('en-GB').format(names);
}

/** What each agent lacks while typing its name does not run its launcher. */
export function describeMissingLaunchers(agents: SetupResult[]): string[] {
  return agents.flatMap(({ agent, launcher }) =>
    launcher && !launcher.onPath ? `Without ${agent}'s launcher, ${launcher.without.replace(/\.?$/, '.')}` : [],
  );
}

export function printObstacles(obstacles: Obstacle[], undo: boolean = false): void {
  const byHand = undo ? 'take these entries out by hand' : 'add this by hand';
  for (const { file, reason, snippet } of obstacles) {
    say(`${file} ${reason}, so it was left alone. Fix that and run this again${snippet ? `, or ${byHand}:` : '.'}`);
    if (snippet) printLines(snippet.split('\n'));
  }
}
