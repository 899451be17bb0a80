import { writeSync } from 'node:fs';
import { withProgress } from '../base/text/progress.js';
import { parseEnsureArguments } from '../daemons/brokers/arguments.js';
import { ensureBroker } from '../daemons/brokers/client.js';
import { catching, errorCode, errorMessage } from '../system/errors.js';
import { say } from '../system/printable.js';
import { fail } from './output.js';

/** A broker's last log lines come first, so that the message ends with the next step. */
function report(error: unknown): void {
  const hasLog = ['start-failed', 'backoff'].includes(errorCode(error) ?? '');
  const [message = '', ...lines] = hasLog ? errorMessage(error).split('\n') : [];
  for (const line of lines) say(`| ${line}`);
  fail(hasLog ? new Error(message) : error);
}

/** `berth broker ensure`. It avoids `process.stdout`, which takes milliseconds to set up. */
export async function runEnsure(words: readonly string[]): Promise<void> {
  try {
    const options = parseEnsureArguments(words);
    const ensured = await withProgress(`starting broker ${options.name}`, ensureBroker(options));
    catching(['EPIPE'], () => writeSync(1, `${JSON.stringify(ensured)}\n`));
  } catch (error) {
    report(error);
  }
}
