/** Every way in which a name is decided, as `berth env explain` words it. The keys are part of the JSON output. */
export const RULES = {
  filled: 'it was missing at launch, so it is filled in',
  listed: 'it is listed, so it always takes the current value',
  project: "the project's value goes on top of the shell's",
  'path-merged': 'its missing entries are added, behind any toolchain that is active at launch',
  same: 'it already had the current value at launch',
  'launch-wins': 'its value at launch differs, and wins. To always take the current one, add it to `names` under [env]',
  'launch-only': 'it was set at launch, and the shell does not export it',
  terminal: 'this terminal has run your current start-up files, so a session gets what it has',
  removed: 'this terminal lacks it, and no edit is known to have added it since. To get it, open a new terminal',
  'dead-socket': 'the socket that the launch names is dead, and the shell has one that works',
  inherited: 'the parent session imported it',
  withheld: 'it would move this agent to metered billing. To pass it on, add it to `names` under [agents.NAME.env]',
  unlisted: 'only listed names are imported. To import it, add it to `names` under [env]',
  excluded: '`exclude` under [env] names it',
  without: '--without names it',
  'no-env': '--no-env turns importing off',
  parent: 'a nested session never imports more than its parent did',
  internal:
    "shell-internal, terminal and preloading variables are imported only if listed by their full name, and Berth's own never",
  'too-large': 'no program can start with a variable of 128 KiB or more',
  'not-utf8': 'its value is not valid UTF-8, and would not arrive exactly',
  'over-total': 'the environment would pass 512 KiB with it',
  'other-agent': 'it names a different ssh-agent from the one at launch',
  missing: 'neither the launch nor the shell has it. Export it from your start-up file',
} as const;

export type Rule = keyof typeof RULES;
export type Layer = 'shell' | 'direnv' | 'mise';

/** What becomes of one name. It holds no value. */
export interface Decision {
  name: string;
  /** Where the session's value comes from, or null if it has none. */
  source: Layer | 'launch' | 'parent' | null;
  rule: Rule;
  /** The `file:line` of a start-up file that assigns it, where one was found. */
  assignedAt?: string;
}
