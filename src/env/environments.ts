import { join } from 'node:path';
import type { EnvRecord } from '../base/protocol/messages/env-record.js';
import type { EnvReport, LaunchOrigin } from '../base/protocol/messages/env-report.js';
import type { Probes } from '../daemons/probes.js';
import { errorCode } from '../system/errors.js';
import { readAccountVariables } from '../system/host.js';
import { Announcements } from './announcements.js';
import type { Source } from './answer.js';
import { AnswerCache, type Lookup } from './cache.js';
import { type Merged, merge } from './merge/merge.js';
import { type Policy, policyOf } from './merge/policy.js';
import { Provenance } from './merge/provenance.js';
import { findDeadSockets } from './merge/sockets.js';
import { isPath } from './names.js';
import { describeDoubts, describeFailure, noticesFor } from './notices.js';
import { withOwnLink } from './per-shell.js';
import { nothingExported } from './probe/answer.js';
import { shellSource } from './probe/probe.js';
import { targetOf } from './probe/target.js';
import { askProject } from './project.js';
import { registrySource } from './registry.js';
import type { Changes, EnvRequest, EnvResult } from './request.js';
import { Terminals } from './terminal/terminals.js';

/** Past the deadline, for a probe to wind up. Only a filesystem that hangs takes longer. */
const WIND_UP_MS = 500;

export interface EnvironmentsOptions {
  stateDir: string;
  /** Stops what start-up files leave running. */
  probes: Probes;
  /** Replaces asking the shell. */
  source?: Source;
}

type Findings = Omit<EnvReport, 'withheld'>;

/**
 * `use` is for a launch and `renew` for a running session, and only those may leave something behind for it. `renew`
 * and `refresh` ask the shell even where nothing needs it.
 */
export type Purpose = 'use' | 'renew' | 'report' | 'refresh';

interface Resolution {
  merged: Merged[];
  policy: Policy;
  report: Findings;
  /** The shell, direnv and mise all gave their whole answers. */
  complete: boolean;
  /** Their value for a name, whatever the policy says of it. */
  offered(name: string): string | undefined;
}

function changesOf(merged: Merged[]): Changes {
  const changed = merged.filter(({ value, before }) => value !== before);
  return {
    set: Object.fromEntries(changed.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]]))),
    unset: changed.filter(({ value }) => value === undefined).map(({ name }) => name),
  };
}

/** Gives each session the environment of the user's own terminal. */
export class Environments {
  readonly probes: Probes;
  readonly #cache: AnswerCache;
  readonly #announcements: Announcements;
  readonly #provenance = new Provenance();
  readonly #terminals: Terminals;

  constructor({ stateDir, probes, source }: EnvironmentsOptions) {
    this.probes = probes;
    this.#cache = new AnswerCache(
      source ?? (readAccountVariables ? registrySource(readAccountVariables) : shellSource(this.probes)),
    );
    this.#terminals = new Terminals(join(stateDir, 'env-snapshots.json'));
    this.#announcements = new Announcements(join(stateDir, 'env-announced.json'));
  }

  /** For a launch. It never rejects, and settles within half a second of the `timeout` setting. */
  async resolve(request: EnvRequest): Promise<EnvResult> {
    const { merged, report, policy } = await this.#decide(request, 'use');
    const notices = [...report.notices, ...this.#announcements.take(merged, request.agent)];
    const answered = report.origin.kind === 'terminal' || report.status === 'asked' || report.status === 'cached';
    return { ...changesOf(merged), record: this.#provenance.record(merged, policy), notices, answered };
  }

  /**
   * For a running session. `differing` has the names that keep the launch's value although the shell has another.
   * Nothing if any answer is missing.
   */
  async resolveAgain(request: EnvRequest): Promise<(Changes & { record: EnvRecord; differing: string[] }) | undefined> {
    const { merged, policy, complete, offered } = await this.#decide(request, 'renew');
    if (!complete) return undefined;
    const { refusal } = policyOf(request);
    const differing = merged
      .filter(({ source, name, value }) => source === 'launch' && value !== (offered(name) ?? value))
      .filter(({ name, rule }) => (rule === 'launch-wins' || rule === 'terminal') && !isPath(name) && !refusal(name))
      .map(({ name }) => name);
    const record = this.#provenance.record(merged, policy, request.earlier);
    return { ...changesOf(merged), record, differing };
  }

  /** The same decisions, without using up what is said only once. */
  async inspect(request: EnvRequest, purpose: Purpose = 'report'): Promise<Changes & { report: Findings }> {
    const { merged, report } = await this.#decide(request, purpose);
    return { ...changesOf(merged), report };
  }

  /** The next use asks the shell again. */
  forget(): void {
    this.#cache.clear();
  }

  close(): void {
    this.#cache.close();
    this.probes.close();
  }

  async #decide(request: EnvRequest, purpose: Purpose): Promise<Resolution> {
    const { settings, env } = request;
    const target = targetOf(request);
    const off = request.noEnv || !!env.BERTH_PROBE;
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

    // For work on files that the launch names, which a file system that hangs must not hold up.
    const inTime = <T>(work: Promise<T> | undefined): Promise<T | undefined> =>
      Promise.race([work, overdue]).catch(() => undefined);

    let asking: Promise<Lookup | undefined> | undefined;
    const ask = (): Promise<Lookup | undefined> => (asking ??= guarded(this.#cache.get(target, settings)));

    const judging = off
      ? undefined
      : this.#terminals.place(request, target, deadline.signal, async () => (await ask())?.answer);
    // A launch whose origin cannot be told, for whatever reason, is filled in.
    const placement = await inTime(judging);
    const origin: LaunchOrigin = placement?.origin ?? { kind: 'other' };
    const fromTerminal = origin.kind === 'terminal';
    const listsNames = [...settings.names, ...settings.required].some((name) => !isPath(name));
    const skipped = off || (fromTerminal && !listsNames && purpose !== 'refresh' && purpose !== 'renew');
    const dated = skipped ? undefined : await ask();
    const answer = dated?.answer;
    const { values: shared, unusable } = answer ?? nothingExported();
    const values = withOwnLink(shared, env, (purpose === 'use' || purpose === 'renew') && !fromTerminal);
    const shell = { ...target.base, ...Object.fromEntries(values) };
    const layered = answer && !deadline.signal.aborted;
    const project = layered ? await guarded(askProject(request, shell, this.probes, deadline.signal)) : undefined;
    if (answer && !answer.failure && !dated?.cached) await inTime(this.#terminals.remember(target, answer));
    const additions = answer && (await inTime(placement?.additions?.({ ...answer, values }, purpose === 'use')));
    const deadSockets = await inTime(findDeadSockets(env, values));
    for (const timer of timers) clearTimeout(timer);

    const complete = !!answer && !answer.failure && project?.notices.length === 0;
    const policy = policyOf(request, fromTerminal);
    const merged = merge({
      launch: env,
      home: target.base.HOME,
      shell: { values, unusable },
      project: project?.values ?? new Map(),
      complete,
      added: origin.kind === 'old-terminal' ? (additions?.added ?? new Set()) : undefined,
      deadSockets: deadSockets ?? new Set(),
      isInherited: this.#provenance.inheritedFrom(request.parent),
      policy,
    });
    const variables = merged.map(({ name, source, rule }) => {
      const assignedAt = answer?.values.has(name) ? answer.origins.get(name) : undefined;
      return { name, source, rule, ...(assignedAt && { assignedAt }) };
    });
    const outcome = !dated || answer?.failure ? 'failed' : dated.cached ? 'cached' : 'asked';
    const report: Findings = {
      shell: target.shell,
      agent: request.agent,
      origin,
      status: skipped ? 'skipped' : outcome,
      askedAt: dated ? new Date(dated.askedAt).toISOString() : null,
      uncacheable: answer?.failure ? null : (answer?.uncacheable ?? null),
      untrusted: project?.untrusted ?? [],
      variables,
      notices: [
        ...problems,
        ...noticesFor(request, target, answer, variables),
        ...describeDoubts(origin, additions, variables),
        ...(project?.notices ?? []),
      ],
    };
    const offered = (name: string): string | undefined => project?.values.get(name)?.value ?? values.get(name);
    return { merged, policy, report, complete, offered };
  }
}
