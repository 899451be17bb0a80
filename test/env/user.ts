import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ENV_SETTINGS } from '../../src/base/config/sections/env.js';
import { readLog } from '../../src/base/log/events.js';
import { Environments } from '../../src/env/environments.js';
import { Box, need, which } from '../support/box.js';
import { realProbes } from '../support/engine.js';
import { BASH, type Dialect } from './shells.js';

const HALVES = ['planted', 'c0ffee42'];
/** Every rc exports this as PLANTED_TOKEN without containing it, and every test ends by searching the disk for it. */
export const PLANTED = HALVES.join('-');
export const DEFAULTS = Object.fromEntries(Object.entries(ENV_SETTINGS).map(([key, { fallback }]) => [key, fallback]));

export function filesHolding(text: string, directory: string): string[] {
  return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
    const path = join(directory, entry.name);
    if (entry.isDirectory()) return filesHolding(text, path);
    return entry.isFile() && readFileSync(path).includes(text) ? [path] : [];
  });
}

/** A box whose user has this shell, and an in-process stand-in for the supervisor. */
export class User {
  readonly box: Box;
  readonly stateDir: string;
  readonly environments: Environments;

  constructor(
    context,
    readonly shell: Dialect = BASH,
  ) {
    need(context, which(shell.program), shell.program);
    // These hooks run last first, so the search comes after the supervisor has gone.
    onTestFinished(() => expect(filesHolding(PLANTED, this.box.root)).toEqual([]));
    this.box = new Box();
    this.box.env.SHELL = shell.as ? join(this.box.root, 'bin', shell.as) : which(shell.program);
    if (shell.as) symlinkSync(which(shell.program), this.box.env.SHELL);
    // Each shell's script has to quote this.
    this.stateDir = join(this.box.root, `it's a $state!`);
    this.environments = new Environments({ stateDir: this.stateDir, probes: realProbes(this.stateDir) });
    onTestFinished(() => this.environments.close());
  }

  home(name: string): string {
    return join(this.box.home, name);
  }

  write(name: string, ...lines: string[]): string {
    return this.box.write(this.home(name), `${lines.join('\n')}\n`);
  }

  /** The lines, after one that counts the shell's starts and one that plants the secret. */
  rcText(...lines: string[]): string {
    const count = this.shell.sh(`echo >>${this.home('starts')}`);
    const plant = this.shell.setFrom('PLANTED_TOKEN', `printf %s-%s ${HALVES.join(' ')}`);
    return [count, plant, ...lines].join('\n');
  }

  rc(...lines: string[]): string {
    return this.write(this.shell.rc, this.rcText(...lines));
  }

  get starts(): number {
    return existsSync(this.home('starts')) ? this.box.read(this.home('starts')).length : 0;
  }

  get stopped(): string[] {
    return readLog(this.stateDir, 'events').map(({ command }) => command as string);
  }

  request({ env = {}, settings = {}, ...rest }: Record<string, object | string | boolean> = {}) {
    const { cwd } = this.box;
    const merged = Object.entries({ ...this.box.env, ...(env as object) }).filter(([, value]) => value !== undefined);
    const plain = { cwd, workspace: rest.cwd ?? cwd, agent: 'generic', withheld: [], noEnv: false, without: [] };
    return { ...plain, ...rest, env: Object.fromEntries(merged), settings: { ...DEFAULTS, ...(settings as object) } };
  }

  /** `env` is what the session would have. */
  async launch(options = {}) {
    const request = this.request(options);
    const result = await this.environments.resolve(request);
    const env = { ...request.env, ...result.set };
    for (const name of result.unset) delete env[name];
    const problems = result.notices.filter((notice) => !notice.startsWith('imported from'));
    expect(JSON.stringify([result.notices, result.record])).not.toContain(PLANTED);
    return { ...result, env, problems };
  }

  async value(name: string, options = {}): Promise<string | undefined> {
    const { env, problems } = await this.launch(options);
    expect(problems).toEqual([]);
    return env[name];
  }
}
