// explain.cjs CALL_FILE GROUP berth-helper, where the last word keeps it from being stopped with the call.
//
// The first release left the wording of caps to its shell scripts. Its supervisor and its
// calls can outlive an upgrade, and this words them instead. It exits with 0 if it explained a cap of this very call.
import { appendFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { decodeBreach, encodeBreach } from '../limits/breach.js';
import { memoryBreach, oomKills } from '../limits/cgroup/counters.js';
import { explainBreach } from '../limits/explanation.js';
import { readText } from '../platform/files.js';
import { attempt } from '../text/errors.js';

const [file = '', group] = process.argv.slice(2);

/** Each line is a breach in four words, and then what it befell. */
function takeNotices(): string[] {
  const shared = join(file, '..', '..', 'notices');
  const taken = `${shared}.${process.pid}`;
  attempt(() => renameSync(shared, taken));
  const lines = readText(taken)?.split('\n') ?? [];
  rmSync(taken, { force: true });
  return lines.flatMap((line) => {
    const words = line.split(' ');
    const earlier = decodeBreach(words.slice(0, 4).join(' '));
    return earlier ? [explainBreach(earlier, words.slice(4).join(' '))] : [];
  });
}

const noted = decodeBreach(/^cap (.*)/m.exec(readText(file) ?? '')?.[1] ?? '');
const breach = noted ?? (group && oomKills(group) > 0 ? memoryBreach(group) : undefined);
if (breach && !noted) attempt(() => appendFileSync(file, `cap ${encodeBreach(breach)}\n`));
const lines = [...takeNotices(), ...(breach ? [explainBreach(breach)] : [])];
// The command's last line may be unfinished.
if (lines.length > 0) console.error(`\n${lines.join('\n')}`);
process.exitCode = breach ? 0 : 1;
