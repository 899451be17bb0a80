import type * as Crypto from 'node:crypto';
import { createRequire } from 'node:module';
import * as v from 'valibot';
import { JsonFile } from '../../base/store/json-file.js';
import type { Known } from './forecast.js';

const MOST_COMMANDS = 1000;
/** The highest of this many runs is expected, so that one run with a warm cache does not hide a heavy command. */
const RUNS_KEPT = 3;

const amount = v.pipe(v.number(), v.minValue(0), v.finite());
const EntrySchema = v.object({
  workspace: v.string(),
  command: v.string(),
  peaks: v.pipe(v.array(amount), v.minLength(1)),
  durationMs: amount,
});
/** The entries are in the order of their last run. */
const FileSchema = v.object({ version: v.literal(1), salt: v.string(), commands: v.array(EntrySchema) });
type Entry = v.InferOutput<typeof EntrySchema>;

/** One run of a command. One that failed or was stopped shows only the least that the command takes. */
export interface Run extends Known {
  isWhole: boolean;
}

/** What commands have taken, by workspace. */
export interface Recall {
  find(workspace: string, command: string): Known | undefined;
  /** The highest peak of any of the workspace's commands, or 0. */
  largest(workspace: string): number;
  learn(workspace: string, command: string, run: Run): void;
}

/** Loaded at first use, so that a supervisor that has never seen a heavy command does not pay for it. */
function crypto(): typeof Crypto {
  return createRequire(import.meta.url)('node:crypto');
}

/** Models run one command with ever new ways of cutting its output short, and those do not change what it takes. */
function essence(command: string): string {
  const stages = command.split('|').map((stage) => stage.trim());
  while (stages.length > 1 && /^(head|tail)( [-+\w ]*)?$/.test(stages.at(-1) ?? '')) stages.pop();
  return stages.join('|').replace(/ 2>&1$/, '');
}

/** The file holds salted hashes and numbers, and no word of any command or path. Losing it costs only what it knew. */
export class History implements Recall {
  #salt: string | undefined;
  readonly #entries = new Map<string, Entry>();
  /** By the workspace's path. */
  readonly #largest = new Map<string, number>();
  readonly #file: JsonFile<v.InferOutput<typeof FileSchema>>;

  constructor(path: string) {
    this.#file = new JsonFile(path, FileSchema);
    const { salt, commands = [] } = this.#file.read() ?? {};
    this.#salt = salt;
    for (const entry of commands.slice(-MOST_COMMANDS)) this.#entries.set(entry.command, entry);
  }

  find(workspace: string, command: string): Known | undefined {
    const entry = this.largest(workspace) > 0 ? this.#entries.get(this.#key(workspace, command)) : undefined;
    return entry && { peak: Math.max(...entry.peaks), durationMs: entry.durationMs };
  }

  largest(workspace: string): number {
    if (this.#entries.size === 0) return 0;
    let peak = this.#largest.get(workspace);
    if (peak === undefined) {
      const hash = this.#hash(workspace);
      peak = Math.max(0, ...[...this.#entries.values()].flatMap((one) => (one.workspace === hash ? one.peaks : [])));
      if (this.#largest.size >= MOST_COMMANDS) this.#largest.clear();
      this.#largest.set(workspace, peak);
    }
    return peak;
  }

  learn(workspace: string, text: string, { peak, durationMs, isWhole }: Run): void {
    const command = this.#key(workspace, text);
    const before = this.#entries.get(command);
    if (before && !isWhole && peak <= Math.max(...before.peaks)) return;
    this.#entries.delete(command);
    this.#entries.set(command, {
      workspace: this.#hash(workspace),
      command,
      peaks: [...(before?.peaks ?? []), Math.round(peak)].slice(-RUNS_KEPT),
      durationMs: Math.round(isWhole ? durationMs : Math.max(durationMs, before?.durationMs ?? 0)),
    });
    for (const oldest of [...this.#entries.keys()].slice(0, -MOST_COMMANDS)) this.#entries.delete(oldest);
    this.#largest.clear();
    this.#file.write({ salt: this.#salt ?? '', commands: [...this.#entries.values()] });
  }

  #key(workspace: string, command: string): string {
    return this.#hash(`${workspace}\0${essence(command)}`);
  }

  #hash(text: string): string {
    this.#salt ??= crypto().randomBytes(16).toString('base64url');
    return crypto().createHmac('sha256', this.#salt).update(text).digest('base64url').slice(0, 16);
  }
}
