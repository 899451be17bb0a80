// Takes out what differs between any two runs, with or without Berth.
import type { Box } from '../../support/box.js';

const NOISE: [RegExp, string][] = [
  [/127\.0\.0\.\d+(:\d+)?/g, 'ADDRESS'],
  [/ROOT\/tmp\w+/g, 'TMPDIR'],
  [/(\d{4}-\d\d-\d\dT[\d-]+Z_)?[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, 'UUID'],
  [/toolu_[\da-f]+/g, 'CALL'],
  [/ROOT\/home\/\.local\/state\/fnm_multishells\/\d+_\d+/g, 'FNM_LINK'],
  [/,"defer_loading":true/g, ''],
  // One probe compares the shell's name, so that every error message need not.
  [/\/usr\/bin\/bash: /g, 'bash: '],
  [/codex-arg0\w+/g, 'codex-arg0'],
  [/--tmp-b\w{6}-work--/g, 'PROJECT'],
  [/-tmp-b\w{6}-work/g, 'PROJECT'],
  // A hash of the mock model's address.
  [/mock@[\da-f]{8}/g, 'MODEL'],
  // Copilot CLI's count of a result's lines. The results themselves are compared in full.
  [/└ \d+ lines?…/g, 'LINES'],
  [/^(Chunk ID|Wall time|Original token count|Process Group PGID|Background PIDs): .*\n?/gm, ''],
  [/ in \d+\.\d+s\b.*/g, ''],
];

/** Agents put a pid, a random token or a random path in these. */
const RANDOM_VARIABLES =
  /^variable (\w+_PID|VITE_PORT|CLAUDE_CODE_MESSAGING_\w+|CLAUDE_CODE_CHILD_NOTES_DIR|CLAUDE_ENV_FILE)$/;

export function normalize(box: Box, text: string): string {
  return NOISE.reduce((result, [noise, name]) => result.replace(noise, name), text.replaceAll(box.root, 'ROOT')).trim();
}

export function normalizeInherited(box: Box, aspect: string, value: string): string {
  if (RANDOM_VARIABLES.test(aspect)) return 'set';
  const text = normalize(box, value);
  // Only a folder's first place in PATH has any effect.
  return aspect === 'variable PATH' ? [...new Set(text.split(':'))].join(':') : text;
}
