/** A difference that is Berth's job. docs/differences.md shows `what` and `why`, and a test keeps the two the same. */
export interface Allowance {
  what: string;
  why: string;
  /** With `part`, only that much of the aspect may differ. */
  rules: { aspect: RegExp; part?: RegExp }[];
  /** Set if it holds for one agent alone, and only once that agent is set up. */
  afterSetupOf?: string;
}

const PORTABLE = process.platform === 'darwin';

export const ALLOWED: Allowance[] = [
  {
    what: 'Variables whose names start with `BERTH_` are set',
    why: 'They tell the wrapper, plugins and nested agents which session and call they belong to. `BERTH_PORT` is the port of the work tree',
    rules: [{ aspect: /: variable (GEMINI_CLI_)?BERTH_\w+$/ }],
  },
  {
    what: '`CLAUDE_CODE_SHELL` or `CLAUDE_CODE_SHELL_PREFIX` is set for Claude Code, and `OPENCODE_CONFIG_CONTENT` for opencode',
    why: 'Through these the agent starts each call under the wrapper',
    rules: [{ aspect: /: variable (CLAUDE_CODE_SHELL(_PREFIX)?|OPENCODE_CONFIG_CONTENT)$/ }],
  },
  {
    what: 'After `berth setup`, a Claude Code command that is full of single quotes must be shorter: 22 KB with 7,200 of them fails with E2BIG, where 38 KB would run',
    why: 'Claude Code quotes a command a second time for the prefix, and only the prefix also reaches hooks and MCP servers. `berth run` without setup needs no prefix',
    rules: [{ aspect: /^(result: a heredoc with 7,200 quotes|file: quotes)$/ }],
    afterSetupOf: 'claude',
  },
  {
    what: "PATH can hold Berth's launchers, and its shim for Codex or Gemini CLI",
    why: 'A launcher supervises an agent that is started by name, and a shim wraps its calls',
    rules: [{ aspect: /: variable PATH$/, part: /[^:]*\/(share\/berth|integrations\/(codex|gemini))\/bin:/g }],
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
    what: 'On macOS, after `berth setup`, a Claude Code hook sees `SHLVL` one higher',
    why: 'Claude Code starts the prefix through one more `/bin/sh`, and the bash 3.2 that macOS has there counts itself',
    rules: PORTABLE ? [{ aspect: /^hook: variable SHLVL$/ }] : [],
    afterSetupOf: 'claude',
  },
  {
    what: "The process list shows the supervisor, `berth run` above the agent, and a wrapper above each call's shell",
    why: 'They apply the caps, say why a command was stopped, and clean up',
    rules: [
      { aspect: /: ancestors$/, part: /\b(berth run|berth\S*|(ba)?sh) /g },
      { aspect: /^result: the processes that were there all along$/, part: /^(berth.*|sh)\n/gm },
    ],
  },
  {
    what: "The first call after an edit of Berth's config starts about 50 ms later, and at most 2 s",
    why: 'It waits for the new limits, so that a raised cap holds at once',
    rules: [],
  },
  {
    what: 'A command that is filling a file system is stopped once the free space is under the floor. Its output names the file',
    why: 'A full disk breaks every program on the machine. Berth deletes nothing, and `limits.disk_floor` moves the floor or turns it off',
    rules: [],
  },
  {
    what: 'On Linux, the files that a running command writes to a tmpfs, such as `/dev/shm`, count toward its memory cap',
    why: 'They take memory just as its processes do',
    rules: [],
  },
  {
    what: 'When memory is short, a heavy command waits before it starts, or is paused. One line in its output says so',
    why: 'Commands that take turns all finish, where together some would be killed. `sharing.enabled = false` turns this off',
    rules: [],
  },
  {
    what: 'A process that a call left running, and that nobody uses, is stopped when the agent ends. One line says so, and names what stays',
    why: 'This is the clean-up. `berth keep` exempts a process',
    rules: [
      { aspect: /^afterwards: an unused server after the session$/ },
      { aspect: /^agent: messages from Berth$/, part: /^berth: (stopped|\S+ (stays|has \w+ to finish)) .*/ },
    ],
  },
  {
    what: 'The model gets a note of at most 120 words, and Codex gets it as a flag. `model.note = false` turns it off',
    why: 'It should know that its background processes end with the session, how to keep one, and which ports are its own',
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
