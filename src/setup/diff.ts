import type { Change } from './plan.js';

const CONTEXT = 2;
const MAX_COMPARISONS = 4_000_000;
// A diff gets pasted into bug reports, and settings files hold keys.
const SECRET = /("[^"]{0,99}(?:key|token|secret|passw|credential|auth)[^"]{0,99}"\s*:\s*")(?:[^"\\]|\\.)+/gi;

/** A unified diff, for reading: likely secrets are masked. */
export function diffOf({ file, before, after }: Change): string[] {
  const rows = compare(linesOf(before), linesOf(after));
  const output = [
    `--- ${before === undefined ? '/dev/null' : file}`,
    `+++ ${after === undefined ? '/dev/null' : file}`,
  ];
  const isShown = (at: number): boolean =>
    at >= 0 && rows.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some((row) => row[0] !== ' ');
  let [oldLine, newLine] = [1, 1];
  for (let at = 0; at < rows.length; ) {
    let end = at + 1;
    while (end < rows.length && isShown(end) === isShown(at)) end++;
    const run = rows.slice(at, end);
    const [olds, news] = ['+', '-'].map((sign) => run.filter((row) => row[0] !== sign).length) as [number, number];
    if (isShown(at)) {
      output.push(`@@ -${olds ? oldLine : oldLine - 1},${olds} +${news ? newLine : newLine - 1},${news} @@`);
      for (const row of run) output.push(row.replace(SECRET, '$1***'));
    }
    [oldLine, newLine, at] = [oldLine + olds, newLine + news, end];
  }
  return output;
}

function linesOf(text: string | undefined): string[] {
  return text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : [];
}

/** Each line with ` `, `-` or `+` before it, by the longest common subsequence. */
function compare(a: string[], b: string[]): string[] {
  let [start, end] = [0, 0];
  const shorter = Math.min(a.length, b.length);
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  const [olds, news] = [a.slice(start, a.length - end), b.slice(start, b.length - end)];
  const width = news.length + 1;
  const affordable = olds.length * width <= MAX_COMPARISONS;
  const table = new Uint16Array(affordable ? (olds.length + 1) * width : 0);
  const common = (i: number, j: number): number => table[i * width + j] ?? 0;
  for (let i = olds.length - 1; affordable && i >= 0; i--) {
    for (let j = news.length - 1; j >= 0; j--) {
      table[i * width + j] =
        olds[i] === news[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
    }
  }
  const rows = a.slice(0, start).map((line) => ` ${line}`);
  for (let [i, j] = [0, 0]; i < olds.length || j < news.length; ) {
    if (olds[i] === news[j]) {
      rows.push(` ${olds[i++]}`);
      j++;
    } else if (j === news.length || (i < olds.length && common(i + 1, j) >= common(i, j + 1)))
      rows.push(`-${olds[i++]}`);
    else rows.push(`+${news[j++]}`);
  }
  return rows.concat(a.slice(a.length - end).map((line) => ` ${line}`));
}
