// Six sessions check this project's types at once, in three sizes, under the watchdog.
import { realpathSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import * as crowd from './crowd.mjs';
import { scratch } from './measure.mjs';

const PARTS = ['src', 'src/envfile', 'src/sessions', 'src', 'src/envfile', 'src/sessions'];
const ROUNDS = 3;

/** The compiler itself, and not the Node script that starts it, so that a job is one process. */
function compiler() {
  const fromTypescript = createRequire(realpathSync('node_modules/typescript/package.json'));
  return join(
    dirname(fromTypescript.resolve(`@typescript/typescript-${process.platform}-${process.arch}/package.json`)),
    'lib/tsc',
  );
}

export default async function () {
  const { root } = scratch();
  const jobsOf = (round) =>
    PARTS.map((part, index) => {
      const project = join(root, `tsconfig-${round}-${index}.json`);
      const compilerOptions = { typeRoots: [realpathSync('node_modules/@types')] };
      writeFileSync(
        project,
        JSON.stringify({ extends: realpathSync('tsconfig.json'), compilerOptions, include: [realpathSync(part)] }),
      );
      return `exec ${compiler()} --noEmit -p ${project}`;
    });
  const alone = await crowd.byPolling(jobsOf(0), 1, Number.POSITIVE_INFINITY);
  if (alone.finished < PARTS.length) throw new Error('The project does not compile');
  // The largest job is a third of the limit, or the jobs together half as much again as the limit if that is less.
  const limitMib = Math.round(Math.min(3 * Math.max(...alone.peaks), alone.peaks.reduce((a, b) => a + b) / 1.5));
  const group = await crowd.openCrowd(limitMib, 'watchdog');
  const first = [];
  for (let round = 0; round < ROUNDS; round++) first.push(await crowd.underBerth(group, jobsOf(round)));
  const learned = first.findLastIndex(({ finished }) => finished === crowd.SESSIONS);
  const playKnown = () => crowd.underBerth(group, jobsOf(learned));
  const { fixed, known } = await crowd.raceFixedSchedules(crowd.byPolling, jobsOf(0), limitMib, playKnown);
  group.close();
  console.error(JSON.stringify({ fixed, first, known }));
  const sizes = `${Math.round(Math.min(...alone.peaks))} to ${Math.round(Math.max(...alone.peaks))} MiB`;
  return crowd.comparisonFigures(`\`tsc\` of ${sizes} within ${limitMib} MiB`, { fixed, first, known });
}
