import * as v from 'valibot';
import type { Decision } from '../base/protocol/messages/env-rules.js';
import { JsonFile } from '../base/store/json-file.js';
import { looksSecret } from '../base/text/secrets.js';
import { listNames } from './notices.js';

const MAX_REMEMBERED = 2000;
const Stored = v.object({ version: v.literal(1), told: v.array(v.string()) });

/** What is said once: the secret-looking names that were imported, and the keys that were withheld from an agent. */
export class Announcements {
  #told: Set<string> | undefined;
  readonly #file: JsonFile<v.InferOutput<typeof Stored>>;

  constructor(path: string) {
    this.#file = new JsonFile(path, Stored);
  }

  take(decisions: Decision[], agent: string): string[] {
    this.#told ??= new Set(this.#file.read()?.told);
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
    if (notices.length) this.#file.write({ told: [...told].slice(-MAX_REMEMBERED) });
    return notices;
  }
}
