import { spawn } from 'node:child_process';
import { basename, join } from 'node:path';
import type { Settings } from '../base/config/sections.js';
import type { Alert } from '../base/protocol/messages/alerts.js';
import { formatDuration } from '../base/text/units.js';
import { killChildGroup } from '../system/child-group.js';
import { errorCode } from '../system/errors.js';
import { host } from '../system/host.js';
import { printable } from '../system/printable.js';

type Variables = Record<string, string>;

export interface NotifierOptions {
  settingsFor(alert: Alert): Settings['notify'];
  /** The variables that the user's programs need, which the supervisor itself does not have. */
  variables(): Variables;
  logProblem(message: string): void;
  later(ms: number, work: () => void): void;
}

const MOST_PER_PERIOD = 10;
const PERIOD_MS = 30_000;
const DEADLINE_MS = 10_000;
const MOST_WAITING = 100;

/** Runs `notify.command` and shows desktop notifications. Nothing waits for it, and no alert's text is ever code. */
export class Notifier {
  /** Alerts that came faster than the rate allows. One that ends before its turn is not announced. */
  #waiting: (() => Alert | undefined)[] = [];
  #recentCount = 0;
  /** The last failure of each setting, which is logged once and not at every alert. */
  readonly #failures = new Map<string, string | undefined>();

  constructor(private readonly options: NotifierOptions) {}

  announce(current: () => Alert | undefined): void {
    this.#waiting = [...this.#waiting.filter((one) => one()).slice(1 - MOST_WAITING), current];
    // Starting a program takes some milliseconds, which the pass that raised the alert may need.
    this.options.later(0, () => this.#drain());
  }

  #drain(): void {
    while (this.#waiting.length > 0 && this.#recentCount < MOST_PER_PERIOD) {
      const alert = this.#waiting.shift()?.();
      if (!alert || !this.#deliver(alert)) continue;
      this.#recentCount++;
      this.options.later(PERIOD_MS, () => {
        this.#recentCount--;
        this.#drain();
      });
    }
  }

  /** False if the config asks for nothing. */
  #deliver(alert: Alert): boolean {
    const { command, desktop, on } = this.options.settingsFor(alert);
    if (!on.includes(alert.kind) || (command.length === 0 && !desktop)) return false;
    const variables = this.options.variables();
    if (command.length > 0) this.#run('notify.command', command, variables, `${JSON.stringify(alert)}\n`);
    if (desktop) {
      const title = alert.workspace ? `Berth: ${basename(alert.workspace)}` : 'Berth';
      const { argv, env } = host.desktopNotification(printable(title), printable(`${alert.message}. ${alert.remedy}`));
      this.#run('notify.desktop', argv, { ...variables, ...env }, '');
    }
    return true;
  }

  #run(setting: string, [program = '', ...args]: readonly string[], env: Variables, input: string): void {
    const file = program.startsWith('~/') ? join(env.HOME ?? '', program.slice(2)) : program;
    const child = spawn(file, args, { env, stdio: ['pipe', 'ignore', 'ignore'], detached: true, windowsHide: true });
    let failure: string | undefined;
    this.options.later(DEADLINE_MS, () => {
      failure ??= `did not finish in ${formatDuration(DEADLINE_MS)}, and was stopped`;
      killChildGroup(child);
    });
    child.on('error', (error) => {
      failure = `could not be started (${errorCode(error)}). Install it, or give its full path`;
    });
    child.on('close', (status, signal) => {
      if (status !== 0) failure ??= signal ? `was ended by ${signal}` : `exited with ${status}`;
      // Its arguments and its output stay out of the log, since they may hold a webhook's secret.
      if (failure && failure !== this.#failures.get(setting))
        this.options.logProblem(`${setting}: ${basename(program).split(' ')[0]} ${failure}`);
      this.#failures.set(setting, failure);
    });
    // A program need not read its input.
    child.stdin?.on('error', () => {}).end(input);
    child.unref();
  }
}
