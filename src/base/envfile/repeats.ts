import { type Assignment, type Part, readsOf } from './assignments.js';
import { keyOf } from './keys.js';
import type { Statement } from './parse.js';

/** `PATH=front:$PATH:back`. Two steps with the same `front` put the same directories there, whatever they read. */
export interface PathStep {
  front?: string;
  /** False when it appends nothing, or only what an earlier step has appended. */
  appends: boolean;
}

export interface Repeats {
  /** By the index of the statement. */
  pathSteps: Map<number, PathStep>;
  /** Statements such as `A=${A:-x}` that have already had their effect. */
  settled: Set<number>;
}

const PLAIN_PATH = /^\$(?:PATH|\{PATH(?::?-)?\})$/;
const GUARDED_FRONT = /^\$\{PATH:?\+:\$PATH\}$/;
const GUARDED_BACK = /^\$\{PATH:?\+\$PATH:\}$/;
const DEFAULT = /^\$\{(\w+):?-[^$]*\}$/;

/** Follows values forward without knowing them: equal text that read equal values has an equal result. */
export function findRepeats(statements: Statement[]): Repeats {
  const repeats: Repeats = { pathSteps: new Map(), settled: new Set() };
  const values = new Values();
  let appended = new Set<string>();
  let pathReplaced = false;
  statements.forEach(({ assignments, text }, index) => {
    if (!assignments) {
      values.forget();
      if (appended.size > 0) appended = new Set();
      return;
    }
    const only = assignments.length === 1 ? assignments[0] : undefined;
    if (only && setsDefault(only) && values.lastWrite(only.name) === text) {
      repeats.settled.add(index);
      return;
    }
    const sides = only && splitPath(only, pathReplaced);
    if (sides) {
      const [front, back] = sides.map((side) => (side.length > 0 ? only.verb + values.describe(side) : undefined));
      repeats.pathSteps.set(index, { front, appends: back !== undefined && !appended.has(back) });
      if (back) appended.add(back);
    } else if (assignments.some(({ name }) => name === 'PATH')) {
      pathReplaced = true;
      if (appended.size > 0) appended = new Set();
    }
    for (const assignment of assignments) values.write(assignment, text);
  });
  return repeats;
}

function setsDefault({ name, value }: Assignment): boolean {
  const part = value?.length === 1 ? value[0] : undefined;
  return part !== undefined && 'source' in part && DEFAULT.exec(part.source)?.[1] === name;
}

/** The guarded forms differ from the plain one on an empty PATH, which only a replacement can bring about. */
function splitPath({ name, value }: Assignment, mayBeEmpty: boolean): [Part[], Part[]] | undefined {
  if (name !== 'PATH' || !value || value.length < 2) return undefined;
  const at = value.findIndex((part) => 'reads' in part && part.reads.includes('PATH'));
  const self = value[at];
  const [front, back] = [value.slice(0, at), value.slice(at + 1)];
  if (!self || !('source' in self) || readsOf(back).includes('PATH')) return undefined;
  const plain = PLAIN_PATH.test(self.source) && /:$/.test(edge(front.at(-1))) && /^:/.test(edge(back[0]));
  const guarded =
    (back.length === 0 && GUARDED_FRONT.test(self.source)) || (front.length === 0 && GUARDED_BACK.test(self.source));
  return plain || (guarded && !mayBeEmpty) ? [front, back] : undefined;
}

function edge(part: Part | undefined): string {
  if (!part) return ':';
  return 'literal' in part ? part.literal : '';
}

/** Gives each distinct value a number. */
class Values {
  #current = new Map<string, { assignment: Assignment; text: string; number?: number }>();
  readonly #numbers = new Map<string, number>();

  /** After a statement that may have changed anything. Numbers are only compared between two such statements. */
  forget(): void {
    if (this.#current.size > 0) this.#current = new Map();
  }

  lastWrite(name: string): string | undefined {
    return this.#current.get(name)?.text;
  }

  write(assignment: Assignment, text: string): void {
    const { name, value, verb } = assignment;
    if (!value && verb === 'export') return;
    // A fixed value is numbered only if something reads it, which few do.
    const number = value?.some((part) => 'reads' in part) ? this.#number(this.describe(value)) : undefined;
    this.#current.set(name, { assignment, text, number });
  }

  describe(parts: Part[]): string {
    return keyOf(
      JSON.stringify(
        parts.map((part) => ('literal' in part ? part.literal : [part.source, part.reads.map((n) => this.#read(n))])),
      ),
    );
  }

  #read(name: string): number {
    const found = this.#current.get(name);
    if (!found) return -1;
    found.number ??= this.#number(found.assignment.value ? this.describe(found.assignment.value) : 'unset');
    return found.number;
  }

  #number(description: string): number {
    if (!this.#numbers.has(description)) this.#numbers.set(description, this.#numbers.size);
    return this.#numbers.get(description) ?? 0;
  }
}
