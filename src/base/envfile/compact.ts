import { type Assignment, readsOf } from './assignments.js';
import { keyOf } from './keys.js';
import type { Statement } from './parse.js';
import { findRepeats, type PathStep } from './repeats.js';

// After `declare -n` or `-i`, an assignment can read or write a variable that it does not name.
const CHANGES_ASSIGNMENT = /\b(?:(?:declare|typeset|local|export)[ \t]+-\w{0,9}[inTEF]|integer[ \t]|float[ \t])/;
const MAX_BLANK_LINES = 2;

/**
 * Drops the statements that cannot affect the resulting environment, and rewrites none. PATH may lose duplicates,
 * where that keeps its lookup order and no line copies it.
 */
export function compact(statements: Statement[]): Statement[] {
  const limit = statements.findIndex(({ assignments, text }) => !assignments && CHANGES_ASSIGNMENT.test(text));
  if (limit >= 0) return compact(statements.slice(0, limit)).concat(statements.slice(limit));
  const { pathSteps, settled } = findRepeats(statements);
  const later = new Later();
  const kept: Statement[] = [];
  for (let index = statements.length - 1; index >= 0; index--) {
    const statement = statements[index] as Statement;
    const step = pathSteps.get(index);
    if (settled.has(index) || !later.needs(statement, step)) continue;
    later.add(statement, step);
    kept.push(statement);
  }
  return kept.reverse();
}

/** What the kept statements after some point make irrelevant before it. */
class Later {
  /** Values that are replaced before anything reads them. */
  #replaced = new Set<string>();
  /** Variables for which a later line decides whether they are exported. */
  #decided = new Set<string>();
  #prepended = new Set<string>();
  #pathCopied = false;
  readonly #comments = new Set<string>();
  #blankLines = 0;

  needs({ assignments, text }: Statement, step: PathStep | undefined): boolean {
    if (!assignments) return true;
    if (assignments.length === 0) {
      const comment = text.trim();
      return comment ? !this.#comments.has(keyOf(comment)) : this.#blankLines < MAX_BLANK_LINES;
    }
    const shadowed = step && !step.appends && (!step.front || this.#prepended.has(step.front));
    return !(shadowed && !this.#pathCopied) && !assignments.every((assignment) => this.#overrides(assignment));
  }

  add({ assignments, text }: Statement, step: PathStep | undefined): void {
    const blank = assignments?.length === 0 && !text.trim();
    this.#blankLines = blank ? this.#blankLines + 1 : 0;
    if (!assignments) {
      if (this.#replaced.size + this.#decided.size + this.#prepended.size > 0) {
        [this.#replaced, this.#decided, this.#prepended] = [new Set(), new Set(), new Set()];
      }
      this.#pathCopied ||= /\bPATH\b/.test(text);
      return;
    }
    if (assignments.length === 0) this.#comments.add(keyOf(text.trim()));
    if (step?.front) this.#prepended.add(step.front);
    for (const assignment of assignments.toReversed()) this.#addAssignment(assignment, step !== undefined);
  }

  #addAssignment({ name, value, verb }: Assignment, isPathStep: boolean): void {
    const reads = readsOf(value);
    if (verb !== 'assign') this.#decided.add(name);
    if (value || verb === 'unset') this.#replaced.add(name);
    for (const read of reads) this.#replaced.delete(read);
    if (isPathStep) return;
    if (name === 'PATH' && this.#prepended.size > 0) this.#prepended = new Set();
    if (reads.includes('PATH')) this.#pathCopied = true;
    else if (name === 'PATH' && (value || verb === 'unset')) this.#pathCopied = false;
  }

  #overrides({ name, verb }: Assignment): boolean {
    // A bare `export A` counts as a write, since zsh makes an unset A empty.
    return this.#replaced.has(name) && (verb === 'assign' || this.#decided.has(name));
  }
}
