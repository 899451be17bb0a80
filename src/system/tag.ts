import type { Tag } from './types.js';

// A tag is 18 decimal digits, 11 for the session and 7 for the call, so that sh can build one by concatenation and
// it still fits a signed 64-bit limit. A session's id is its 11 digits in base 36, which is always 7 characters.
const LOWEST = 10 ** 10;
const HIGHEST = 36 ** 7;
const RESERVED = 16;

/** An id that no session gets, and that stands for another kind of owner. */
export function reservedId(index: number): string {
  return (LOWEST + index).toString(36);
}

/** The session of a process that belongs to none: kept, spared, or Berth's own. */
export const RELEASED: string = reservedId(0);

export function isSessionId(text: string): boolean {
  return /^[0-9a-z]{7}$/.test(text) && Number.parseInt(text, 36) >= LOWEST + RESERVED;
}

/** `fraction` is from 0 up to 1. */
export function newSessionId(fraction: number = Math.random()): string {
  return (LOWEST + RESERVED + Math.floor(fraction * (HIGHEST - LOWEST - RESERVED))).toString(36);
}

export function sessionDigits(session: string): string {
  return String(Number.parseInt(session, 36));
}

export function encodeTag({ session, call }: Tag): string {
  return sessionDigits(session) + String(call).padStart(7, '0');
}

export function decodeTag(digits: string): Tag | undefined {
  if (!/^[1-7]\d{17}$/.test(digits)) return undefined;
  return { session: Number(digits.slice(0, 11)).toString(36), call: Number(digits.slice(11)) };
}
