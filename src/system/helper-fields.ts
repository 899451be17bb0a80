// All that the helper reads from Berth is one flat format: a version line, then lines of KEY=VALUE.
// docs/internals/helper.md says what each key means.

/** native/fields.h has the same list, and a test compares the two. The helper rejects a text with any other key. */
// biome-ignore format: the keys are grouped by where they are used
export const FIELD_KEYS = [
  'role', 'root', 'command', 'agent', 'options', 'program', 'program_variable', 'other_variable', 'mark', 'outermost',
  'leaves_path', 'variable_prefix', 'writable_flag', 'agent_variable', 'conversation_variable', 'head_end', 'find',
  'replace', 'hide', 'hidden_script', 'held_output', 'call_variable', 'needs_command',
  'socket', 'socket_is_exposed', 'tag', 'agent_pid', 'agent_start', 'group', 'memory', 'tasks', 'tree_tasks',
  'least_left', 'wording', 'quiet', 'patience', 'source', 'stamp', 'scope_signals', 'stand_in', 'slow_folders',
  'start_up', 'keeps_zdotdir', 'port', 'port_name', 'port_pattern', 'pane_variable',
  'set', 'unset', 'was', 'change', 'remove', 'path_was', 'path_now', 'path_variable',
  'say', 'wait', 'doing', 'pause', 'paused', 'note', 'explanation', 'output', 'run', 'arg', 'keep', 'exit', 'session',
  'joined', 'ping', 'job',
] as const;

/** A list gives one line for each of its items. `false` and `undefined` give none. */
export type Fields = {
  [Key in (typeof FIELD_KEYS)[number]]?: string | number | boolean | readonly (string | number)[];
};

export const VERSION_LINE = 'version=2\n';

/** The lines alone, for a text that is put together from parts. */
export function fieldLines(fields: Fields): string[] {
  return Object.entries(fields).flatMap(([key, values]) =>
    (values === undefined || values === false ? [] : [values].flat()).map(
      (value) => `${key}=${String(value).replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}`,
    ),
  );
}

export function encodeFields(fields: Fields): string {
  return [VERSION_LINE, ...fieldLines(fields).map((line) => `${line}\n`)].join('');
}

/** Variables as the values of `set`, `change` or `was`. */
export function assignments(variables: Readonly<Record<string, string>>): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}

/** For a command that the helper sent as `original`. Bytes that are not UTF-8 did not survive the trip, so it keeps those words. */
export function argumentFields(argv: readonly string[], original: readonly string[]): Fields {
  let from = -1;
  const keep = argv.flatMap((word, to) => {
    const found = word.includes('\ufffd') ? original.indexOf(word, from + 1) : -1;
    from = Math.max(from, found);
    return found < 0 ? [] : [`${to} ${found}`];
  });
  return { arg: argv, keep };
}
