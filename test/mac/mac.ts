// Runs the package under test on a model of macOS. Its own macOS back end runs unchanged, and can't see /proc.
//
//     const box = new MacBox();
//     box.steer({ fail: ['proc_pid_rusage'], hang: { KERN_PROC_ALL: 6000 }, tenfold: ['PROC_PIDTASKINFO'] });
//     await box.berth(['doctor']);
//
// The programs that Berth supervises, and its call helper, stay those of Linux.
import { createHash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { machine, tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { Box, CHECKOUT, PACKAGE } from '../support/box.js';
import { measureBoot } from './model/linux.js';
import { type MacSettings, settingsFile, traceFile } from './model/settings.js';

const IN_PREFIX = 'lib/node_modules/berth-supervisor';

/** Start times count from this, so the copies of all releases must share it. A link is made whole or not at all. */
function bootTime(): string {
  const link = join(tmpdir(), 'mac-booted-at');
  try {
    symlinkSync(String(measureBoot()), link);
  } catch (error) {
    if (error.code !== 'EEXIST') throw error;
  }
  return readlinkSync(link);
}

function copyOntoModel(from: string, to: string): void {
  const { files } = JSON.parse(readFileSync(join(from, 'package.json'), 'utf8'));
  for (const part of ['package.json', ...files]) {
    if (existsSync(join(from, part))) cpSync(join(from, part), join(to, part), { recursive: true });
  }
  symlinkSync(join(from, 'node_modules'), join(to, 'node_modules'));
  const dist = join(to, 'dist');
  for (const name of readdirSync(dist).filter((name) => /\.c?js$/.test(name))) {
    const code = readFileSync(join(dist, name), 'utf8');
    const asScript = () => code.replace('"use strict";', '$& require("./mac.cjs");');
    writeFileSync(join(dist, name), name.endsWith('.cjs') ? asScript() : `import "./mac.cjs"; ${code}`);
  }
  buildSync({
    entryPoints: [join(CHECKOUT, 'test/mac/model/disguise.ts')],
    outfile: join(dist, 'mac.cjs'),
    bundle: true,
    platform: 'node',
    external: ['koffi'],
    define: { 'process.env.MAC_BOOTED_AT': bootTime() },
  });
  const helper = join(dist, 'native', `Linux-${machine()}`, 'berth-call');
  for (const name of existsSync(helper) ? ['Darwin-arm64', 'Darwin-x86_64'] : []) {
    mkdirSync(join(dist, 'native', name), { recursive: true });
    // The helper must not learn of a pid namespace either, so that one path in it is made to lead nowhere.
    const blinded = readFileSync(helper, 'latin1').replace('/proc/self/ns/pid', '/none/self/ns/pid');
    // The name at its end tells the two apart.
    writeFileSync(join(dist, 'native', name, 'berth-call'), blinded + name, { encoding: 'latin1', mode: 0o755 });
  }
}

/** An npm prefix that holds a copy of a package, which runs on the model. It is made once for all test files. */
export function macPrefix(from = PACKAGE): string {
  const prefix = join(tmpdir(), `mac-${createHash('sha256').update(from).digest('hex').slice(0, 8)}`);
  if (existsSync(prefix)) return prefix;
  const draft = mkdtempSync(`${prefix}-`);
  copyOntoModel(from, join(draft, IN_PREFIX));
  try {
    renameSync(draft, prefix);
  } catch (error) {
    // Another worker was quicker.
    if (error.code !== 'ENOTEMPTY') throw error;
  }
  return prefix;
}

export const macPackage = (from = PACKAGE) => join(macPrefix(from), IN_PREFIX);

/** `node --require` with this puts any script on the model. */
export const macPreload = () => join(macPackage(), 'dist/mac.cjs');

/** Changes the Mac that Berth sees from this Berth home on. Earlier settings are dropped. */
export function steer(berthHome: string, settings: MacSettings): void {
  writeFileSync(`${settingsFile(berthHome)}.draft`, JSON.stringify(settings));
  renameSync(`${settingsFile(berthHome)}.draft`, settingsFile(berthHome));
}

/** The calls made, and the programs started (as `program NAME`), while `trace` was set. */
export function traced(berthHome: string): { pid: number; name: string }[] {
  const text = existsSync(traceFile(berthHome)) ? readFileSync(traceFile(berthHome), 'utf8') : '';
  return [...text.matchAll(/^(\d+) (.*)$/gm)].map(([, pid, name]) => ({ pid: Number(pid), name }));
}

/** Makes a box's `berth` run on the model, for a scenario that was written for Linux. */
export function onMac<Scratch extends Box>(box: Scratch): Scratch {
  steer(box.berthHome, { hidesVariablesOnlyInCalls: true });
  box.install(join(macPackage(), 'dist/berth.cjs'));
  return box;
}

export class MacBox extends Box {
  constructor(settings: MacSettings = {}) {
    super();
    onMac(this).steer(settings);
  }

  steer(settings: MacSettings): void {
    steer(this.berthHome, settings);
  }
}
