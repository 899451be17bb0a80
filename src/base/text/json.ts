import { catching } from '../../system/errors.js';

/** The value of JSON text. Nothing for no text, for `null`, or for text that is not JSON. `Value` is not checked. */
export function parseJson<Value = unknown>(text: string | undefined): Value | undefined {
  return text ? (catching(['SyntaxError'], () => JSON.parse(text)) ?? undefined) : undefined;
}
