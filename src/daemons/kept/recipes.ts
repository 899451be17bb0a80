import type { Recipe } from '../../base/protocol/messages/kept-requests.js';
import { resolveName } from '../../base/text/names.js';
import { BerthError } from '../../system/errors.js';
import type { KeptStore } from './store.js';

/** Where a caller is. Calls of one session share its sandbox, and nothing shows that any two others do. */
export interface Confinement {
  isConfined: boolean;
  session: string | null;
}

/** A command's arguments and variables are typed text and values, so this never leaves the supervisor's memory. */
export interface HeldRecipe extends Confinement {
  recipe: Recipe;
}

/** What `berth restart` is to run. The caller starts it, so it must be confined as the first starter was. */
export function findRecipe(
  kept: KeptStore,
  word: string,
  directory: string,
  caller: Confinement,
): { name: string; workspace: string; pid: number; recipe: Recipe } {
  const running = kept.all.map(({ record, held }) => ({ ...record, pid: record.process.pid, held }));
  const ended = kept.ended.all.map((one) => ({ ...one, held: kept.ended.recipes.get(one) }));
  const candidates = [...running, ...ended].map((one) => ({ ...one, kind: 'kept' }) as const);
  const found = resolveName(word, candidates, { directory });
  if (!found) throw new BerthError('not-found', `nothing is kept as ${word}. Find the name with \`berth ps\`.`);
  const { name, workspace, pid, held } = found;
  const byHand = 'Stop it, and start it with `berth keep -- CMD`.';
  if (!held) {
    const why = 'it is held only for what `berth keep -- CMD` started under the supervisor that runs now';
    throw new BerthError('refused', `the command of ${name} is not known, since ${why}. ${byHand}`);
  }
  const isSameSandbox =
    held.isConfined && caller.isConfined && held.session !== null && held.session === caller.session;
  if ((held.isConfined || caller.isConfined) && !isSameSandbox) {
    const move = held.isConfined
      ? 'out of the sandbox that it was started in'
      : 'into the sandbox that this command is in';
    throw new BerthError('sandboxed', `a restart from here would move ${name} ${move}. ${byHand}`);
  }
  return { name, workspace, pid, recipe: held.recipe };
}
