import * as v from 'valibot';
import { choice, duration, flag, list, type Section, type Setting, type Values } from '../setting.js';

const NAME = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/));
const PATTERN = v.pipe(v.string(), v.regex(/^[A-Za-z_*][\w*]*$/));
const PATTERNS = 'a list of variable names without values, such as ["OPENAI_API_KEY", "AWS_*"]';

const shell: Setting<string> = { schema: v.string(), allowed: 'the path of a shell, such as "/bin/zsh"', fallback: '' };
const timeout: Setting<number> = {
  schema: v.pipe(duration(0).schema, v.minValue(100), v.maxValue(10_000)),
  allowed: 'a duration from 100ms to 10s',
  fallback: 10_000,
  unit: 'milliseconds',
};

export const ENV_SETTINGS = {
  import: { ...choice(['all', 'listed']), cautious: 'listed' },
  names: list(PATTERN, PATTERNS),
  required: list(NAME, 'a list of variable names without values, such as ["OPENAI_API_KEY"]'),
  exclude: list(PATTERN, PATTERNS),
  shell,
  probe_in: choice(['home', 'workspace']),
  timeout,
  max_age: duration(0),
  watch: flag(false),
  direnv: flag(true),
  mise: flag(true),
} satisfies Section;

export type EnvSettings = Values<typeof ENV_SETTINGS>;
