// Repair time against size.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BERTH, interleave, scratch } from './measure.mjs';

const MB = 2 ** 20;
const SHAPES = {
  'repeated lines': () => `export SESSION='0123456789abcdef'\nexport PATH="/opt/tool/bin:$PATH"\n`,
  'distinct lines': (n) => `export V${n % 1000}='${n}-0123456789abcdef'\n`,
};

function fill(lineOf, bytes) {
  let text = '';
  for (let n = 0; text.length < bytes; n++) text += lineOf(n);
  return Buffer.from(text);
}

export default async function () {
  const { home, run } = scratch();
  const figures = [];
  for (const [shape, lineOf] of Object.entries(SHAPES)) {
    const repairOf = (content) => () => {
      writeFileSync(join(home, 'env.sh'), content);
      run([...BERTH, 'envfile', 'repair', 'env.sh']);
    };
    const ms = await interleave({ small: repairOf(fill(lineOf, 2 * MB)), large: repairOf(fill(lineOf, 16 * MB)) }, 3);
    const baseline = { name: '2 MB', value: ms.small };
    figures.push({ name: `Repair 16 MB of ${shape}`, value: ms.large, unit: 'ms', baseline, target: 10 });
  }
  return figures;
}
