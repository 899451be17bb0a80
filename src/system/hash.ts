/** FNV-1a, for short file names. It is no protection against a forger, and spares loading `node:crypto`. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36).padStart(10, '0').slice(-10);
}
