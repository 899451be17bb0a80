import type { Alert, AlertCause, AlertSink } from '../base/protocol/messages/alerts.js';
import type { AlertEvent } from '../base/protocol/messages/events.js';
import type { JsonFile } from '../base/store/json-file.js';
import type { StoredAlerts } from './stored.js';

export interface BoardOptions {
  file: Pick<JsonFile<StoredAlerts>, 'read' | 'write'>;
  realm: string;
  workspaceOf(session: string): string | undefined;
  log(event: AlertEvent): void;
  /** Called once for each alert, when it begins. `current` gives it as it is later, or nothing once it has ended. */
  announce(current: () => Alert | undefined): void;
}

/** The alerts that stand now. Each source states all that it finds, and the board works out what began and ended. */
export class AlertBoard implements AlertSink {
  /** Each source's alerts, by kind and key. */
  readonly #sources = new Map<string, Map<string, Alert>>();
  /** The sources whose alerts an earlier supervisor left. Those are not listed until the source has looked again. */
  readonly #unconfirmed = new Set<string>();

  constructor(private readonly options: BoardOptions) {
    const stored = options.file.read();
    for (const { source, key, alert } of stored?.realm === options.realm ? stored.alerts : []) {
      this.#sources.set(source, (this.#sources.get(source) ?? new Map()).set(key, alert));
      this.#unconfirmed.add(source);
    }
  }

  /** Oldest first. */
  get all(): Alert[] {
    return [...this.#sources]
      .flatMap(([source, alerts]) => (this.#unconfirmed.has(source) ? [] : [...alerts.values()]))
      .sort((a, b) => Date.parse(a.since) - Date.parse(b.since));
  }

  replace(source: string, causes: readonly AlertCause[]): AlertCause[] {
    const before = this.#sources.get(source);
    if (!before?.size && causes.length === 0) return [];
    const stated = new Map(causes.map((cause) => [`${cause.kind} ${cause.key}`, cause]));
    const after = new Map([...stated].map(([key, cause]) => [key, this.#alertFor(cause, before?.get(key))]));
    const begun = [...after].filter(([key]) => !before?.has(key));
    const ended = [...(before ?? [])].filter(([key]) => !after.has(key));
    this.#sources.set(source, after);
    this.#unconfirmed.delete(source);
    if (begun.length + ended.length > 0) this.#save();

    for (const [, alert] of ended) this.#log('alert-ended', alert, `alert over: ${alert.message}`);
    for (const [key, alert] of begun) {
      this.#log('alert', alert, `alert: ${alert.message}`);
      this.options.announce(() => {
        const now = this.#sources.get(source)?.get(key);
        return now?.since === alert.since ? now : undefined;
      });
    }
    return begun.flatMap(([key]) => stated.get(key) ?? []);
  }

  #alertFor({ kind, session, workspace, since, message, remedy }: AlertCause, standing: Alert | undefined): Alert {
    return {
      kind,
      session,
      workspace: workspace ?? (session ? this.options.workspaceOf(session) : undefined) ?? null,
      since: standing?.since ?? new Date(since ?? Date.now()).toISOString(),
      message,
      remedy,
    };
  }

  #log(event: AlertEvent['event'], alert: Alert, message: string): void {
    const { session, workspace } = alert;
    this.options.log({ event, session: session ?? undefined, workspace: workspace ?? undefined, alert, message });
  }

  #save(): void {
    const alerts = [...this.#sources].flatMap(([source, own]) =>
      [...own].map(([key, alert]) => ({ source, key, alert })),
    );
    this.options.file.write(alerts.length > 0 ? { realm: this.options.realm, alerts } : undefined);
  }
}
