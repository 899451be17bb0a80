// The one list of the words that make a variable, an option or a header look like the name of a secret.

const PLAIN_WORDS = 'token|secret|passw(?:or)?d|passphrase|credential|authorization|database_url';
/** Harmless names have these in them too, as KEYTIMEOUT, SSH_AUTH_SOCK and GOPRIVATE do. */
const COMMON_WORDS = 'key|pass|pwd|auth|cookie|private';
/** These count only as words of their own, or every `--path` would be a secret. */
const ABBREVIATIONS = 'pat|dsn';

/** The source of a regular expression for any of the words. Use it with the `i` flag. */
export const SECRET_WORD: string = `(?:${PLAIN_WORDS}|${COMMON_WORDS}|(?<![a-z])(?:${ABBREVIATIONS})(?![a-z]))`;

const POSSIBLE = new RegExp(SECRET_WORD, 'i');
const LIKELY = new RegExp(
  `${PLAIN_WORDS}|(^|_)(api|access|private)?keys?(_|$)|(^|_)(${COMMON_WORDS}|${ABBREVIATIONS})$`,
  'i',
);

/** For masking, where a wrong yes costs little. */
export function mayBeSecret(name: string): boolean {
  return POSSIBLE.test(name);
}

/** For telling the user of a variable, where a wrong yes is noise. */
export function looksSecret(name: string): boolean {
  return LIKELY.test(name);
}
