/** A difference that is Berth's job. docs/internals/differences.md shows `what` and `why`, and a test keeps the two the same. */
export interface Allowance {
  what: string;
  why: string;
  /** With `part`, only that much of the aspect may differ. */
  rules: { aspect: RegExp; part?: RegExp }[];
}

const PORTABLE = process.platform === 'darwin';

export const ALLOWED: Allowance[] = [
  {
    what: 'Variables whose names start with `BERTH_` are set',
    why: 'They tell the wrapper, plugins and nested agents which session and call they belong to. `BERTH_PORT` is the port of the work tree',
    rules: [{ aspect: /: variable (GEMINI_CLI_)?BERTH_\w+$/ }],
  },
  {
    what: '`CLAUDE_CODE_SHELL` is set for Claude Code, and without setup `CLAUDE_CODE_PLUGIN_DIRS`. opencode gets `OPENCODE_CONFIG_CONTENT`',
    why: "Through these the agent starts each call under the wrapper, and finds Berth's hooks",
    rules: [{ aspect: /: variable (CLAUDE_CODE_(SHELL|PLUGIN_DIRS)|OPENCODE_CONFIG_CONTENT)$/ }],
  },
  {
    what: 'PATH has a launcher for each installed agent, and its shim for Codex, Gemini CLI, Copilot CLI or Qwen Code',
    why: 'A launcher supervises an agent that is started by name, also from inside a session, and a shim wraps its calls',
    rules: [
      {
        aspect: /: variable PATH$/,
        part: /[^:]*\/(share\/berth|integrations\/(codex|gemini|qwen))\/bin:|:[^:]*\/integrations\/copilot\/shells/g,
      },
    ],
  },
  {
    what: 'Copilot CLI gets `COPILOT_BASH_PATH`, `COPILOT_DISABLE_LOGIN_SHELL_ENV`, and one more folder in `COPILOT_CUSTOM_INSTRUCTIONS_DIRS`',
    why: "They start each call under the wrapper, keep Copilot's own login shell from replacing the session's environment, and give the model its note",
    rules: [{ aspect: /: variable COPILOT_(BASH_PATH|DISABLE_LOGIN_SHELL_ENV|CUSTOM_INSTRUCTIONS_DIRS)$/ }],
  },
  {
    what: "A call's PATH starts with a folder for each of `pkill`, `killall` and `fuser` that is installed, even ahead of what your profile puts first. They leave alone what is not the session's own, and say so",
    why: "A name also matches your editor, and other agents' servers. See [kill by name](kill-by-name.md)",
    rules: [{ aspect: /: variable PATH$/, part: /[^:]*\/integrations\/stand-ins\/[\w-]+:/g }],
  },
  {
    what: 'If `docker`, `docker-compose` or `podman` is installed, PATH has a stand-in ahead of it, and containers from `run` and `create` get three `berth.` labels. One whose attached client has gone is stopped when the agent ends, and a leftover `compose up` gets KILL without TERM',
    why: 'A container inherits nothing else that says whose it is. On TERM, Compose would stop containers that you had up before. See [containers](containers.md)',
    rules: [{ aspect: /: variable PATH$/, part: /[^:]*\/integrations\/stand-ins\/(docker|docker-compose|podman):/g }],
  },
  {
    what: 'Variables of your login shell that the launch lacked are filled in, such as `LOGNAME`',
    why: 'An agent that an IDE or cron starts should find the same tools as one in your terminal. `berth env refresh` does the same for the later calls of a running agent',
    rules: [{ aspect: /: variable LOGNAME$/, part: /^tester$/ }],
  },
  {
    what: 'A launch of Codex first runs `codex --help`',
    why: 'Codex refuses to start with a flag that it does not know, so Berth adds only those that are listed',
    rules: [],
  },
  {
    what: "Codex's calls keep the PATH and the `TERM=dumb` that Codex gives them",
    why: "Berth skips Codex's snapshot of a login shell, which would replace the session's environment",
    rules: [
      { aspect: /^(call|make recipe): variable PATH$/, part: /[^:]*\/codex-arg0:/g },
      { aspect: /^(call|make recipe): variable TERM$/, part: /^(dumb|xterm-256color)$/ },
    ],
  },
  {
    what: 'On Linux, the soft limit on file locks (`ulimit -x`) is a large number',
    why: "The number marks a process as the session's, even after `setsid` and `env -i`. Linux does not enforce this limit",
    rules: [{ aspect: /: limit on file locks$/, part: /^(unlimited|\d{8,}) / }],
  },
  {
    what: 'On macOS, a call has descriptor 9 open',
    why: "The open file marks a process as the call's, even where its variables are cleared or hidden",
    rules: PORTABLE
      ? [
          { aspect: /^(call|make recipe): descriptor 9$/ },
          { aspect: /^result: a lock on descriptor 9$/, part: /\n9$/m },
        ]
      : [],
  },
  {
    what: "The process list shows the supervisor, a launcher that has the agent's name above the agent, a `berth-helper` beside it, and a wrapper above each call's shell",
    why: 'They pass on signals, apply the caps, say why a command was stopped, and clean up. `berth run` starts in Node, which raises the limit on open files and resets ignored signals. A launcher changes neither',
    rules: [
      { aspect: /: ancestors$/, part: /\bberth-call |((claude|codex|opencode|pi|gemini|copilot|qwen) )+(?=bash$)/g },
      {
        aspect: /^result: the processes that were there all along$/,
        part: /^(berth.*|sh|codex|opencode|gemini|copilot|qwen)\n/gm,
      },
    ],
  },
  {
    what: "The first call after an edit of Berth's config starts about 50 ms later, and at most 2 s",
    why: 'It waits for the new limits, so that a raised cap holds at once',
    rules: [],
  },
  {
    what: "A command is stopped when the machine is about to run out of memory or disk because of it, or at a limit. Files that it writes to a tmpfs count as memory. Its output says why, and its shell's TERM trap does not run",
    why: 'A full machine breaks every program on it, and a shell that trapped TERM would go on to the next step. See [limits](limits.md)',
    rules: [],
  },
  {
    what: 'When memory is short, a heavy command waits before it starts, or is paused. One line in its output says so',
    why: 'Commands that take turns all finish, where together some would be killed. `sharing.enabled = false` turns this off',
    rules: [],
  },
  {
    what: 'On a busy CPU, a call that is no server gives way to your own programs, and one that is known to want most of the cores may wait before it starts',
    why: 'Your editor stays usable, and jobs that take turns finish sooner on average. `sharing.enabled = false` turns this off',
    rules: [],
  },
  {
    what: 'In opencode and Gemini CLI, a call returns 2 s after its shell has exited even if a background process holds its output. One line names that process and the file for its further output. A `berth-helper` copies the output of each call',
    why: 'Those agents would wait until the process ended or the call timed out',
    rules: [],
  },
  {
    what: "A call's output ends with one line if something of the session spins, has passed a quarter of the memory, or writes to a disk that is low",
    why: 'The model can deal with it before anything has to be stopped. See [alerts](alerts.md)',
    rules: [],
  },
  {
    what: 'A process that a call left running is stopped when the agent ends, unless it is in use or at work. One line says so, and names what stays and for how long',
    why: 'This is the clean-up. `berth keep` exempts a process',
    rules: [
      { aspect: /^afterwards: an unused server after the session$/ },
      {
        aspect: /^agent: messages from Berth$/,
        part: /^berth: (stopped|\S+( \(:[^)]*\))? (stays|runs to its end,|has \w+ to finish))[ ;.,].*/,
      },
    ],
  },
  {
    what: 'The model gets a note of at most 120 words, and Codex gets it as a flag. `model.note = false` turns it off',
    why: 'It should know what becomes of its background processes, how to keep one, what still runs, and which ports are its own',
    rules: [],
  },
  {
    what: "The output of a call that you stop with `berth stop` ends with a line that says so. After `codex resume`, the first call's output says what was stopped since",
    why: 'The model would otherwise take the stop for a crash, or count on a server that has gone',
    rules: [],
  },
  {
    what: "`berth setup` writes `~/.local/share/berth`, and its entries in each agent's settings. opencode then makes `~/.bun`",
    why: 'They supervise an agent however it is started. `berth setup --undo` takes them out',
    rules: [{ aspect: /^home: (\.local\/share\/berth|\.bun)$/ }],
  },
];
