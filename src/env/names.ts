import { spellingKey } from '../system/variables.js';

const SHELL_STATE =
  /^(_|PWD|OLDPWD|SHLVL|SHELL|HOME|IFS|ENV|CDPATH|FPATH|OPTIND|MAIL|PS[0-4]|R?PROMPT(_\w+|\d)?|RPS1|BASH(_.*|OPTS)?|SHELLOPTS|POSIXLY_CORRECT|HIST(FILE|SIZE|FILESIZE|CONTROL|IGNORE|TIMEFORMAT)|SAVEHIST|_*fish_\w+)$/;
/** With a copy of this state, direnv and mise would undo changes that the agent's shells never had. */
const TOOL_STATE = /^(DIRENV_(DIFF|DIR|FILE|WATCHES)|__MISE_\w+|MISE_SHELL)$/;
const TERMINAL =
  /^(TERM(_\w+|CAP)?|COLORTERM|COLUMNS|LINES|(GPG_|SSH_|_P9K_\w*)?TTY|TMUX(_PANE)?|STY|WINDOW(ID)?|VTE_VERSION|ZELLIJ(_SESSION_NAME|_PANE_ID)?|(ITERM|KITTY|WEZTERM)_\w+)$/;
/** Spelled out, since LaunchDarkly's keys begin with LD_ too. NODE_OPTIONS loads code into agents that run on Node. */
const LOADER =
  /^(LD_(PRELOAD|AUDIT|ASSUME_KERNEL|DYNAMIC_WEAK|ORIGIN_PATH|SHOW_AUXV|HWCAP_MASK|(DEBUG|PROFILE|BIND|TRACE)\w*)|DYLD_\w+|GLIBC_TUNABLES|NODE_OPTIONS|ELECTRON_RUN_AS_NODE)$/;
/** Where the tools on PATH find their libraries. */
const LIBRARY_PATH = /^(LD_LIBRARY|DYLD_(FALLBACK_)?(LIBRARY|FRAMEWORK))_PATH$/;
/** Leaves out exported functions, and keeps Windows's `ProgramFiles(x86)`. */
const ORDINARY = /^[A-Za-z_][\w().-]{0,255}$/;

/** `*` in a pattern stands for any run of characters. */
export function matchesAny(patterns: readonly string[], name: string): boolean {
  const key = spellingKey(name);
  return patterns.some((pattern) => {
    const [first = '', ...parts] = spellingKey(pattern).split('*');
    const last = parts.pop();
    if (last === undefined) return key === first;
    let at = key.startsWith(first) ? first.length : -1;
    for (const part of parts) at = at < 0 || !key.includes(part, at) ? -1 : key.indexOf(part, at) + part.length;
    return at >= 0 && key.slice(at).endsWith(last);
  });
}

export function includesName(names: readonly string[], name: string): boolean {
  return names.some((other) => spellingKey(other) === spellingKey(name));
}

export function isPath(name: string): boolean {
  return spellingKey(name) === 'PATH';
}

export function isLibraryPath(name: string): boolean {
  return LIBRARY_PATH.test(name);
}

/** Not even listing such a name imports it. */
export function isNeverImported(name: string): boolean {
  return !ORDINARY.test(name) || /^_*BERTH_/i.test(name);
}

/** Such a name describes one shell, terminal or program, and is not imported unless the user lists it. */
export function isInternal(name: string): boolean {
  if (isNeverImported(name)) return true;
  return (
    !isLibraryPath(name) && [SHELL_STATE, TOOL_STATE, TERMINAL, LOADER].some((kind) => kind.test(spellingKey(name)))
  );
}
