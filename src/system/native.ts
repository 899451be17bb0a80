import { createRequire } from 'node:module';
import type * as Koffi from 'koffi';

// biome-ignore lint/suspicious/noExplicitAny: a C function's types are in its prototype string
export type NativeFunction = (...args: any[]) => any;

let loaded: typeof Koffi | undefined;

/** Loaded at first use, because it adds up to 20 ms and most commands make no system call of their own. */
export function koffi(): typeof Koffi {
  loaded ??= createRequire(import.meta.url)('koffi') as typeof Koffi;
  return loaded;
}

/**
 * A function of the C library that Node itself is linked to, which may be glibc, musl or libSystem. It is bound at its
 * first use, so a bundle may drop one that it never calls.
 * @__NO_SIDE_EFFECTS__
 */
export function libc(prototype: string): NativeFunction {
  let bound: NativeFunction | undefined;
  return (...args: unknown[]): unknown => {
    bound ??= koffi().load(null).func(prototype);
    return bound(...args);
  };
}
