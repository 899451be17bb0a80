// Six sessions check this project's types at once, in three sizes, under the watchdog.
import { realpathSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import * as crowd from './crowd.mjs';
import { scratch } from './measure.mjs';

const PARTS = ['src', 'src/base/envfile', 'src/sessions', 'src', 'src/base/envfile', 'src/sessions'];
const ROUNDS = 3;
const LIMIT_SHARE = 0.8;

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
  const unlimited = await crowd.byPolling(jobsOf(0), PARTS.length, Number.POSITIVE_INFINITY);
  if (unlimited.finished < PARTS.length) throw new Error('The project does not compile');
  // The jobs reach their peaks at different times, so the limit goes by what they were seen to take together.
  const limitMib = Math.round(LIMIT_SHARE * unlimited.mostTogether);
  const group = await crowd.openCrowd(limitMib, 'watchdog');
  const first = [];
  for (let round = 0; round < ROUNDS; round++) first.push(await crowd.underBerth(group, jobsOf(round)));
  const learned = first.findLastIndex(({ finished }) => finished === crowd.SESSIONS);
  const playKnown = () => crowd.underBerth(group, jobsOf(learned));
  const { fixed, known } = await crowd.raceFixedSchedules(crowd.byPolling, jobsOf(0), limitMib, playKnown);
  group.close();
  console.error(JSON.stringify({ fixed, first, known }));
  const sizes = `${Math.round(Math.min(...unlimited.peaks))} to ${Math.round(Math.max(...unlimited.peaks))} MiB`;
  return crowd.comparisonFigures(`\`tsc\` of ${sizes} within ${limitMib} MiB`, { fixed, first, known });
}
