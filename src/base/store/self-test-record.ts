// The self-test's last result on this machine. The supervisor switches off what it says, and doctor may correct it.
import { release } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { CHECK_NAMES, type Failure } from '../../system/self-test/protections.js';
import { VERSION } from '../../version.js';
import { JsonFile } from './json-file.js';

const Schema = v.object({
  version: v.literal(1),
  testedOn: v.string(),
  // Another release may have other checks.
  failures: v.array(v.object({ check: v.string(), problem: v.string() })),
  isTold: v.boolean(),
});

export interface SelfTestResult {
  failures: Failure[];
  /** Whether the user has heard of these failures at a launch. */
  isTold: boolean;
}

/** A result holds for one release of Berth, on one version of the system and one kind of Node. */
function testedOn(): string {
  return `${VERSION} ${release()} ${process.arch}`;
}

function namesOf(failures: readonly Failure[]): string {
  return failures.map(({ check }) => check).join();
}

export class SelfTestRecord {
  readonly #file: JsonFile<v.InferOutput<typeof Schema>>;

  constructor(state: string) {
    this.#file = new JsonFile(join(state, 'self-test.json'), Schema);
  }

  read(): SelfTestResult | undefined {
    const stored = this.#file.read();
    if (stored?.testedOn !== testedOn()) return undefined;
    const failures = stored.failures.filter((one): one is Failure => CHECK_NAMES.some((name) => name === one.check));
    return { failures, isTold: stored.isTold };
  }

  write(result: SelfTestResult): void {
    this.#file.write({ testedOn: testedOn(), ...result });
  }
}

export function failsAlike(result: SelfTestResult | undefined, failures: readonly Failure[]): boolean {
  return !!result && namesOf(result.failures) === namesOf(failures);
}
