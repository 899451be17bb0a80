// Parsers for the values that several commands take.
import { InvalidArgumentError } from 'commander';
import { DURATION_FORMS, parseDuration } from '../base/text/units.js';

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number');
  return Number(text);
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError(`Give ${DURATION_FORMS}`);
  return ms;
}

export function portNumber(text: string): number {
  const port = Number(/^:?(\d{1,5})$/.exec(text)?.[1]);
  if (!(port >= 1 && port <= 65_535)) throw new InvalidArgumentError('Give a port from 1 to 65535');
  return port;
}
