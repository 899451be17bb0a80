import { dirname } from 'node:path';
import * as v from 'valibot';
import type { Decision } from '../client/messages/env-rules.js';
import { ensureDirectory, readText, replaceFile } from '../platform/files.js';
import { attempt } from '../text/errors.js';
import { looksSecret } from './names.js';
import { listNames } from './notices.js';

const MAX_REMEMBERED = 2000;
const Stored = v.object({ version: v.literal(1), told: v.array(v.string()) });

/** What is said once: the secret-looking names that were imported, and the keys that were withheld from an agent. */
export class Announcements {
  #told: Set<string> | undefined;

  constructor(private readonly path: string) {}

  take(decisions: Decision[], agent: string): string[] {
    this.#told ??= new Set(attempt(() => v.parse(Stored, JSON.parse(readText(this.path) ?? '')).told));
    const told = this.#told;
    const news = (prefix: string, matches: (decision: Decision) => boolean): string[] =>
      decisions
        .filter((decision) => matches(decision) && !told.has(`${prefix} ${decision.name}`))
        .map(({ name }) => told.add(`${prefix} ${name}`) && name);
    const imported = news('imported', ({ name, rule }) => ['filled', 'listed'].includes(rule) && looksSecret(name));
    const withheld = news(`withheld ${agent}`, ({ rule, source }) => rule === 'withheld' && source === null);
    const notices: string[] = [];
    if (imported.length) {
      notices.push(
        `imported from your shell, among others: ${listNames(imported)}. Run \`berth env\` to see all, and use \`exclude\` under [env] to hold any back.`,
      );
    }
    if (withheld.length) {
      notices.push(
        `withheld ${listNames(withheld)}, which would move ${agent} to metered billing. To pass it on, add it to \`names\` under [agents.${agent}.env].`,
      );
    }
    if (notices.length) attempt(() => this.#save([...told].slice(-MAX_REMEMBERED)));
    return notices;
  }

  #save(told: string[]): void {
    ensureDirectory(dirname(this.path));
    replaceFile(this.path, JSON.stringify({ version: 1, told }));
  }
}
