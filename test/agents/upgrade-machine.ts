// The upgrade tests go only through commands, files and the library, which are all that two releases share.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { alive, type Box, CHECKOUT, LAB, need, PACKAGE, until } from '../support/box.js';
import { sleeper } from '../support/scenario.js';

export const FIRST_RELEASE = join(LAB, 'first-release/lib/node_modules/berth-supervisor');

/** A global install in a box. It begins as the first release, and is the box's `berth`. */
export class Installation {
  readonly directory: string;
  /** Where setup puts the agents' launchers. */
  readonly launchers: string;
  readonly #box: Box;

  constructor(context: Parameters<typeof need>[0], box: Box) {
    need(context, existsSync(FIRST_RELEASE), 'the first release (run lab/install-first-release)');
    this.#box = box;
    this.directory = join(box.root, 'lib/node_modules/berth-supervisor');
    this.launchers = join(box.home, '.local/share/berth/bin');
    // Otherwise the first release takes /tmp for the workspace while another test's Codex has an empty .git there.
    execFileSync('git', ['init', '-q'], { cwd: box.cwd, env: box.env });
    this.#install(FIRST_RELEASE);
  }

  /** Puts the package under test at the same path, as `npm install -g` does. No file of the old one stays. */
  upgrade(): void {
    this.#install(PACKAGE);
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

  /** Ends the supervisor, and waits until one from the installed package has taken over. */
  async replaceSupervisor(how: 'stop' | 'kill' = 'stop'): Promise<void> {
    const old = await this.supervisorPid();
    if (how === 'kill') process.kill(old, 'SIGKILL');
    else await this.berth('daemon', 'stop');
    await until(() => !alive(old));
    await this.berth('ps');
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
 * that of its child in NAME.child. The child does not detach, since the portable marks could not follow it.
 */
export function ensureArguments(name: string, ...flags: string[]): string[] {
  const server = join(CHECKOUT, 'test/brokers/server.cjs');
  const script = `${sleeper(`${name}.child`)} & STARTS=${name}.starts exec node "$0"`;
  return ['broker', 'ensure', name, ...flags, '--', 'sh', '-c', script, server];
}
