/** The host of a listener that accepts connections to every address. */
export const ANY_HOST = '*';

const MAPPED_PREFIX = `${'0'.repeat(20)}ffff`;

/** The host of an endpoint, from the 4 or 16 bytes of an address in network order. */
export function hostOf(address: Buffer): string {
  const digits = address.toString('hex');
  const host = digits.startsWith(MAPPED_PREFIX) ? digits.slice(MAPPED_PREFIX.length) : digits;
  return /^0+$/.test(host) ? ANY_HOST : host;
}
