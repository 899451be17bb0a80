import * as v from 'valibot';

const whole = v.pipe(v.number(), v.integer(), v.minValue(0));

/** A process's identity, in requests and in records. */
export const IdentitySchema = v.object({ pid: v.pipe(whole, v.minValue(1)), start: whole });
