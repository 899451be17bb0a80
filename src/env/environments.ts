import { join } from 'node:path';
import { windows } from '../platform/systems.js';
import { errorCode } from '../text/errors.js';
import { Announcements } from './announcements.js';
import type { Source } from './answer.js';
import { AnswerCache } from './cache.js';
import { type Merged, merge } from './merge/merge.js';
import { policyOf } from './merge/policy.js';
import { Provenance } from './merge/provenance.js';
import { describeFailure, noticesFor } from './notices.js';
import { nothingExported } from './probe/answer.js';
import { shellSource } from './probe/probe.js';
import { Strays } from './probe/strays.js';
import { targetOf } from './probe/target.js';
import { askProject } from './project.js';
import { registrySource } from './registry.js';
import type { EnvReport } from './report.js';
import type { EnvRequest, EnvResult } from './request.js';

export type { EnvRequest, EnvResult };

/** Past the deadline, for a probe to wind up. Only a filesystem that hangs takes longer. */
const WIND_UP_MS = 500;

export interface EnvironmentsOptions {
  stateDir: string;
  /** Replaces asking the shell. */
  source?: Source;
}

type Findings = Omit<EnvReport, 'withheld'>;

/** The changes and the report, for a caller that is not a session. */
export type Inspection = Pick<EnvResult, 'set' | 'unset'> & { report: Findings };

function changesOf(merged: Merged[]): Pick<EnvResult, 'set' | 'unset'> {
  const changed = merged.filter(({ value, before }) => value !== before);
  return {
    set: Object.fromEntries(changed.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]]))),
    unset: changed.filter(({ value }) => value === undefined).map(({ name }) => name),
  };
}

/** Gives each session the environment of the user's own terminal. */
export class Environments {
  readonly #strays: Strays;
  readonly #cache: AnswerCache;
  readonly #announcements: Announcements;
  readonly #provenance = new Provenance();

  constructor({ stateDir, source }: EnvironmentsOptions) {
    this.#strays = new Strays(stateDir);
    this.#cache = new AnswerCache(source ?? (windows ? registrySource(windows) : shellSource(this.#strays)));
    this.#announcements = new Announcements(join(stateDir, 'env-announced.json'));
  }

  /** For a launch. It never rejects, and settles within half a second of the `timeout` setting. */
  async resolve(request: EnvRequest): Promise<EnvResult> {
    const { merged, report } = await this.#work(request);
    const notices = [...report.notices, ...this.#announcements.take(merged, request.agent)];
    const answered = report.status === 'asked' || report.status === 'cached';
    return { ...changesOf(merged), record: this.#provenance.record(merged, policyOf(request)), notices, answered };
  }

  /** The same decisions, without using up what is said only once. */
  async inspect(request: EnvRequest): Promise<Inspection> {
    const { merged, report } = await this.#work(request);
    return { ...changesOf(merged), report };
  }

  /** The next use asks the shell again. */
  forget(): void {
    this.#cache.clear();
  }

  /** Stops what the probes of a supervisor that was killed left behind. */
  recover(): void {
    this.#strays.recover();
  }

  close(): void {
    this.#cache.close();
    this.#strays.close();
  }

  async #work(request: EnvRequest): Promise<{ merged: Merged[]; report: Findings }> {
    const { settings, env } = request;
    const target = targetOf(request);
    const skipped = request.noEnv || !!env.BERTH_PROBE;
    const deadline = new AbortController();
    const timers = [setTimeout(() => deadline.abort(), settings.timeout)];
    const problems: string[] = [];
    const overdue = new Promise<never>((_, reject) => timers.push(setTimeout(reject, settings.timeout + WIND_UP_MS)));
    const guarded = <T>(work: Promise<T>): Promise<T | undefined> =>
      Promise.race([work, overdue]).catch((error: unknown) => {
        const failure = error ? { cause: 'start' as const, code: errorCode(error) } : { cause: 'timeout' as const };
        problems.push(describeFailure(failure, undefined, target, settings.timeout));
        return undefined;
      });

    const dated = skipped ? undefined : await guarded(this.#cache.get(target, settings));
    const answer = dated?.answer;
    const shell = { ...target.base, ...Object.fromEntries(answer?.values ?? []) };
    const layered = answer && !deadline.signal.aborted;
    const project = layered ? await guarded(askProject(request, shell, this.#strays, deadline.signal)) : undefined;
    for (const timer of timers) clearTimeout(timer);

    const merged = merge({
      launch: env,
      home: target.base.HOME,
      shell: answer ?? nothingExported(),
      project: project?.values ?? new Map(),
      complete: !!answer && !answer.failure && project?.notices.length === 0,
      isInherited: this.#provenance.inheritedFrom(request.parent),
      policy: policyOf(request),
    });
    const variables = merged.map(({ name, source, rule }) => {
      const assignedAt = answer?.values.has(name) ? answer.origins.get(name) : undefined;
      return { name, source, rule, ...(assignedAt && { assignedAt }) };
    });
    const outcome = !dated || answer?.failure ? 'failed' : dated.cached ? 'cached' : 'asked';
    const report: Findings = {
      shell: target.shell,
      agent: request.agent,
      status: skipped ? 'skipped' : outcome,
      askedAt: dated ? new Date(dated.askedAt).toISOString() : null,
      uncacheable: answer?.failure ? null : (answer?.uncacheable ?? null),
      untrusted: project?.untrusted ?? [],
      variables,
      notices: [...problems, ...noticesFor(request, target, answer, variables), ...(project?.notices ?? [])],
    };
    return { merged, report };
  }
}
