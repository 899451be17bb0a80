import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { macPackage } from '../../mac/mac.js';
import { Box, PACKAGE } from '../../support/box.js';
import type { Fault } from './spoil.js';

export type Platform = 'linux' | 'darwin';

const CHOOSES_BUNDLE = 'HAS_OWN_BUNDLE.includes(process.platform)';

/** The platform's bundle, with the faults that the box names. */
const SPOILED = `import { readFileSync } from 'node:fs';
import { spoil } from './spoil.js';
export const system = spoil(require('./real.cjs').system, JSON.parse(readFileSync(process.env.BERTH_HOME + '.faults', 'utf8')));`;

/** Makes one check for each fault, and prints what it says. */
const TRY_EACH = `import { runChecks } from '../../../src/system/self-test/run.js';
import { spoil } from './spoil.js';
const { system } = require('./real.cjs');
(async () => {
  const found = [];
  for (const { check, ...fault } of JSON.parse(process.argv[2])) found.push(await runChecks(spoil(system, [fault]), [check]));
  console.log(JSON.stringify(found));
})();`;

function bundle(contents: string, outfile: string): void {
  buildSync({
    stdin: { contents, resolveDir: fileURLToPath(new URL('.', import.meta.url)) },
    outfile,
    bundle: true,
    platform: 'node',
    external: ['koffi', './real.cjs'],
    define: { 'import.meta.url': '__filename' },
  });
}

const copies = new Map<Platform, string>();

/** A copy of the package in which every bundle loads its System from one file, as it does anyway off Linux. */
function faultyDist(platform: Platform): string {
  if (copies.has(platform)) return copies.get(platform);
  const [from, to] = [platform === 'darwin' ? macPackage() : PACKAGE, mkdtempSync(join(tmpdir(), 'faulty'))];
  for (const part of ['package.json', 'dist', 'shell', 'integrations'])
    cpSync(join(from, part), join(to, part), { recursive: true });
  symlinkSync(join(from, 'node_modules'), join(to, 'node_modules'));
  const dist = (name: string) => join(to, 'dist', name);
  if (!readFileSync(dist('supervisor.cjs'), 'utf8').includes(CHOOSES_BUNDLE))
    throw new Error('other-system.ts has changed');
  for (const name of readdirSync(dist('')).filter((name) => name.endsWith('.cjs'))) {
    writeFileSync(dist(name), readFileSync(dist(name), 'utf8').replace(CHOOSES_BUNDLE, 'true'));
  }
  if (existsSync(dist(`${platform}.cjs`))) renameSync(dist(`${platform}.cjs`), dist('real.cjs'));
  else bundle("export { system } from '../../../src/system/linux/index.js';", dist('real.cjs'));
  bundle(SPOILED, dist(`${platform}.cjs`));
  bundle(TRY_EACH, dist('try-each.cjs'));
  copies.set(platform, dist(''));
  return dist('');
}

/** A box whose Berth has these faults, in each of its processes that starts from now on. */
export class FaultyBox extends Box {
  readonly dist: string;

  constructor(platform: Platform, faults: Fault[] = []) {
    super();
    this.dist = faultyDist(platform);
    this.write('../bin/berth', `#!/bin/sh\nexec '${process.execPath}' '${join(this.dist, 'berth.cjs')}' "$@"\n`, 0o755);
    this.plant(faults);
  }

  plant(faults: Fault[]): void {
    this.write(`${this.berthHome}.faults`, JSON.stringify(faults));
  }

  override berth(args: string[], options: Parameters<Box['berth']>[1] = {}) {
    return this.run([process.execPath, join(this.dist, 'berth.cjs'), ...args], options);
  }
}
