import { BROKER_NAME, type EnsureOptions } from '../../base/protocol/messages/brokers.js';
import { BerthError } from '../../system/errors.js';

const LONGEST_VERSION = 200;
const LONGEST_SHUTDOWN = 4096;

export function misuse(message: string): never {
  throw new BerthError('usage', message);
}

export function checkName(name: unknown): void {
  if (typeof name === 'string' && BROKER_NAME.test(name)) return;
  const given = String(name).slice(0, 80);
  misuse(
    `a broker can't be named "${given}". Use up to 64 letters, digits, dots, dashes and underscores, such as my-index.`,
  );
}

export function checkOptions({ name, command, version, shutdown, idleMs, timeoutMs }: EnsureOptions): void {
  checkName(name);
  if (!Array.isArray(command) || !command[0])
    misuse(`broker ${name} has no command. Give the program and its arguments, as in \`-- node server.js\`.`);
  if (version !== undefined && !(version.length > 0 && version.length <= LONGEST_VERSION))
    misuse(`a version has 1 to ${LONGEST_VERSION} characters. Give one such as 1.2.0, or leave it out.`);
  if (shutdown !== undefined && shutdown.length > LONGEST_SHUTDOWN)
    misuse(`the shutdown message is over ${LONGEST_SHUTDOWN} characters. Make it shorter.`);
  if (idleMs !== undefined && !(Number.isSafeInteger(idleMs) && idleMs >= 0))
    misuse('idleMs must be a whole number of milliseconds. Give one, or leave it out.');
  if (timeoutMs !== undefined && !(Number.isSafeInteger(timeoutMs) && timeoutMs > 0))
    misuse('the time to start must be a whole number of milliseconds above zero. Give one, or leave it out.');
}
