/** The letters of ssh's options that take a value. */
const TAKES_VALUE = /[BbcDEeFIiJLlmOoPpQRSWw]/;
const MASTER_SETTING = /^\s*Control(Master[= ]*(yes|auto)|Persist(?![= ]*no\b))/i;

/** Whether ssh's own options make it a control master. They may follow the host, and end where the command begins. */
export function asksForMaster(argv: readonly string[]): boolean {
  const words = argv.slice(1);
  let hasHost = false;
  for (let word = words.shift(); word !== undefined && word !== '--'; word = words.shift()) {
    if (!word.startsWith('-')) {
      if (hasHost) return false;
      hasHost = true;
      continue;
    }
    const valueAt = word.search(TAKES_VALUE);
    if ((valueAt < 0 ? word : word.slice(0, valueAt)).includes('M')) return true;
    if (valueAt < 0) continue;
    const value = word.slice(valueAt + 1) || words.shift();
    if (word[valueAt] === 'o' && MASTER_SETTING.test(value ?? '')) return true;
  }
  return false;
}
