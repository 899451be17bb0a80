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
  cpu: v.optional(
    v.object({
      ms: amount,
      cores: v.pipe(v.array(v.pipe(amount, v.gtValue(0))), v.minLength(1)),
      hasSucceeded: v.boolean(),
      leavesProcesses: v.boolean(),
    }),
  ),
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
  /** The most cores that any of them keeps busy, or 0. */
  widest(workspace: string): number;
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

/** A run that failed may have ended early, so it adds only what is more than was known. */
function cpuAfter(before: Entry['cpu'], { cpu, isWhole }: Run): Entry['cpu'] {
  const isNews = cpu && (!before || isWhole || cpu.ms > before.ms || (cpu.leavesProcesses && !before.leavesProcesses));
  if (!isNews) return before;
  return {
    ms: Math.round(isWhole ? cpu.ms : Math.max(cpu.ms, before?.ms ?? 0)),
    cores: [...(before?.cores ?? []), Number(cpu.cores.toFixed(2))].slice(-RUNS_KEPT),
    hasSucceeded: cpu.hasSucceeded || !!before?.hasSucceeded,
    leavesProcesses: cpu.leavesProcesses || !!before?.leavesProcesses,
  };
}

/** The file holds salted hashes and numbers, and no word of any command or path. Losing it costs only what it knew. */
export class History implements Recall {
  #salt: string | undefined;
  readonly #entries = new Map<string, Entry>();
  /** By the workspace's path. */
  readonly #heaviest = new Map<string, { peak: number; cores: number } | undefined>();
  readonly #file: JsonFile<v.InferOutput<typeof FileSchema>>;

  constructor(path: string) {
    this.#file = new JsonFile(path, FileSchema);
    const { salt, commands = [] } = this.#file.read() ?? {};
    this.#salt = salt;
    for (const entry of commands.slice(-MOST_COMMANDS)) this.#entries.set(entry.command, entry);
  }

  find(workspace: string, command: string): Known | undefined {
    const entry = this.#heaviestIn(workspace) && this.#entries.get(this.#key(workspace, command));
    if (!entry) return undefined;
    const { peaks, durationMs, cpu } = entry;
    return { peak: Math.max(...peaks), durationMs, ...(cpu && { cpu: { ...cpu, cores: Math.max(...cpu.cores) } }) };
  }

  largest(workspace: string): number {
    return this.#heaviestIn(workspace)?.peak ?? 0;
  }

  widest(workspace: string): number {
    return this.#heaviestIn(workspace)?.cores ?? 0;
  }

  learn(workspace: string, text: string, run: Run): void {
    const { peak, durationMs, isWhole } = run;
    const command = this.#key(workspace, text);
    const before = this.#entries.get(command);
    const cpu = cpuAfter(before?.cpu, run);
    const addsNoPeak = before && !isWhole && peak <= Math.max(...before.peaks);
    if (addsNoPeak && cpu === before.cpu) return;
    this.#entries.delete(command);
    this.#entries.set(command, {
      workspace: this.#hash(workspace),
      command,
      peaks: addsNoPeak ? before.peaks : [...(before?.peaks ?? []), Math.round(peak)].slice(-RUNS_KEPT),
      cpu,
      durationMs: Math.round(isWhole ? durationMs : Math.max(durationMs, before?.durationMs ?? 0)),
    });
    for (const oldest of [...this.#entries.keys()].slice(0, -MOST_COMMANDS)) this.#entries.delete(oldest);
    this.#heaviest.clear();
    this.#file.write({ salt: this.#salt ?? '', commands: [...this.#entries.values()] });
  }

  /** Nothing for a workspace that has no command on record. */
  #heaviestIn(workspace: string): { peak: number; cores: number } | undefined {
    if (this.#entries.size > 0 && !this.#heaviest.has(workspace)) {
      const hash = this.#hash(workspace);
      const own = [...this.#entries.values()].filter((one) => one.workspace === hash);
      const peak = Math.max(0, ...own.flatMap(({ peaks }) => peaks));
      const cores = Math.max(0, ...own.flatMap(({ cpu }) => cpu?.cores ?? []));
      if (this.#heaviest.size >= MOST_COMMANDS) this.#heaviest.clear();
      this.#heaviest.set(workspace, own.length > 0 ? { peak, cores } : undefined);
    }
    return this.#heaviest.get(workspace);
  }

  #key(workspace: string, command: string): string {
    return this.#hash(`${workspace}\0${essence(command)}`);
  }

  #hash(text: string): string {
    this.#salt ??= crypto().randomBytes(16).toString('base64url');
    return crypto().createHmac('sha256', this.#salt).update(text).digest('base64url').slice(0, 16);
  }
}
