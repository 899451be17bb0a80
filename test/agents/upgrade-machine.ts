// The upgrade tests go only through commands, files and the library, which are all that two releases share.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type Box, CHECKOUT, LAB, need, PACKAGE } from '../support/box.js';
import { sleeper } from '../support/scenario.js';

/** The commits of the earlier releases, which lab/install-releases builds. */
export const RELEASES = ['6b5b2e3', '0e3db67'];
export const packageOf = (release: string) => join(LAB, 'releases', release, 'lib/node_modules/berth-supervisor');

/** A global install in a box. It begins as an earlier release, and is the box's `berth`. */
export class Installation {
  readonly directory: string;
  /** Where setup puts the agents' launchers. */
  readonly launchers: string;
  readonly #box: Box;
  readonly #adapt: (source: string) => string;

  /** `adapt` gives a package to install in place of each, such as its copy for the model of macOS. */
  constructor(context: Parameters<typeof need>[0], box: Box, release: string, adapt = (source: string) => source) {
    need(context, existsSync(packageOf(release)), `release ${release} (run lab/install-releases)`);
    this.#box = box;
    this.#adapt = adapt;
    this.directory = join(box.root, 'lib/node_modules/berth-supervisor');
    this.launchers = join(box.home, '.local/share/berth/bin');
    // Otherwise the first release takes /tmp for the workspace while another test's Codex has an empty .git there.
    execFileSync('git', ['init', '-q'], { cwd: box.cwd, env: box.env });
    this.#install(adapt(packageOf(release)));
  }

  /** Puts the package under test at the same path, as `npm install -g` does. No file of the old one stays. */
  upgrade(): void {
    this.#install(this.#adapt(PACKAGE));
  }

  /** Runs the installed command, which must succeed, and returns its output. */
  async berth(...args: string[]): Promise<string> {
    const { status, stdout, stderr } = await this.#box.run(['berth', ...args]);
    expect(status, `berth ${args.join(' ')}: ${stdout}${stderr}`).toBe(0);
    return stdout;
  }

  async json(...args: string[]) {
    return JSON.parse(await this.berth(...args, '--json'));
  }

  async supervisorPid(): Promise<number> {
    return (await this.json('daemon', 'status')).pid;
  }

  /** Doctor's findings, but for those about the processes of other tests. */
  async doctor(): Promise<{ check: string; level: string; message: string }[]> {
    const { findings } = JSON.parse((await this.#box.run(['berth', 'doctor', '--json'])).stdout);
    return findings.filter(({ check, pids }) => !pids || check === 'supervisor');
  }

  #install(source: string): void {
    const { files, bin } = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
    rmSync(this.directory, { recursive: true, force: true });
    if (source === CHECKOUT) {
      for (const name of ['package.json', ...files].filter((name) => existsSync(join(source, name)))) {
        cpSync(join(source, name), join(this.directory, name), { recursive: true, verbatimSymlinks: true });
      }
      symlinkSync(join(source, 'node_modules'), join(this.directory, 'node_modules'));
    } else {
      cpSync(source, this.directory, { recursive: true, verbatimSymlinks: true });
    }
    const command = join(this.#box.root, 'bin/berth');
    rmSync(command);
    symlinkSync(join(this.directory, bin.berth), command);
  }
}

/**
 * The arguments of `berth` that start a broker which answers each line with its pid. Its pid goes in NAME.starts, and
 * that of its child in NAME.child. The child does not detach, since the marks of macOS could not follow it.
 */
export function ensureArguments(name: string, ...flags: string[]): string[] {
  const server = join(CHECKOUT, 'test/daemons/brokers/server.cjs');
  const script = `${sleeper(`${name}.child`)} & STARTS=${name}.starts exec node "$0"`;
  return ['broker', 'ensure', name, ...flags, '--', 'sh', '-c', script, server];
}
