import { existsSync } from 'node:fs';
import { logEvent } from '../base/log/events.js';
import { nameFault } from '../base/log/faults.js';
import { trace } from '../base/log/trace.js';
import { failsAlike, SelfTestRecord, type SelfTestResult } from '../base/store/self-test-record.js';
import type { Engine, Participant } from '../engine/engine.js';
import { type Failure, nameProtections, type Protection, switchedOffBy } from '../system/self-test/protections.js';
import { runSelfTest } from '../system/self-test/run.js';
import { switchedSource } from '../system/self-test/switches.js';
import { type ProcessSource, system } from '../system/source.js';

/** The agent's own start comes first. Its first command is later than this, since that needs an answer from a model. */
const DELAY_MS = 2000;

function describe(failures: readonly Failure[]): string {
  const off = nameProtections(switchedOffBy(failures));
  return `Berth's self-test failed on this machine, so it has switched off ${off}. Run \`berth doctor\`.`;
}

/** Tests the readings once for each release and system, and keeps those that fail from leading to a stop. */
export class SelfTest implements Participant {
  /** What the engine must read the machine through. */
  readonly source: ProcessSource;
  readonly #record: SelfTestRecord;
  readonly #failedReadings = new Set<string>();
  #result: SelfTestResult | undefined;
  /** The result as the disk last had it, so that only a change there replaces the one in memory. */
  #stored: SelfTestResult | undefined;
  #off = new Set<Protection>();

  constructor(private readonly state: string) {
    this.#record = new SelfTestRecord(state);
    const isOff = (protection: Protection): boolean => this.#off.has(protection);
    this.source = switchedSource(system, isOff, (reading) => this.#reportUnknown(reading));
    this.recover();
  }

  /** A test that failed is made again at each start, so that a passing fault does not switch anything off for good. */
  start(engine: Pick<Engine, 'later'>): void {
    if (this.#result?.failures.length !== 0) engine.later(DELAY_MS, 'testing the readings', () => this.#run());
  }

  /** `berth doctor` makes the test too, and stores what it finds. */
  recover(): void {
    const stored = this.#record.read();
    if (stored && !failsAlike(this.#stored, stored.failures)) this.#adopt(stored);
    this.#stored = stored;
  }

  restore(): void {
    // Whoever has deleted the folder must not find it made again for this alone.
    if (this.#result && existsSync(this.state)) this.#record.write(this.#result);
  }

  /** The line for a launch to print, the first time that it is asked for. */
  takeNotices(): string[] {
    const result = this.#result;
    if (!result || result.isTold || result.failures.length === 0) return [];
    result.isTold = true;
    this.restore();
    return [describe(result.failures)];
  }

  async #run(): Promise<void> {
    // Doctor may have made the test in the meantime.
    if (this.#result?.failures.length === 0) return;
    try {
      const failures = await runSelfTest(system);
      if (failsAlike(this.#result, failures)) return;
      this.#adopt({ failures, isTold: false });
      this.restore();
      if (failures.length > 0) this.#log(describe(failures));
    } catch (error) {
      // Nothing is stored, so the next supervisor tries again.
      trace('self-test', { fault: nameFault(error) });
    }
  }

  #adopt(result: SelfTestResult): void {
    this.#result = result;
    this.#off = new Set(switchedOffBy(result.failures));
  }

  #reportUnknown(reading: string): void {
    if (this.#failedReadings.has(reading)) return;
    this.#failedReadings.add(reading);
    this.#log(`the system did not give ${reading}, so Berth spares what it can't judge without that`);
  }

  #log(message: string): void {
    logEvent(this.state, { event: 'problem', message });
  }
}
