// What calls, hooks and MCP servers inherit, and how a call's shell behaves.
import { join } from 'node:path';
import { LAB } from '../../support/box.js';
import { type Probe, SURVIVE_A_KILLED_SHELL } from './probe.js';
import { addHook, addMcpServer, addStartHook } from './settings.js';

const MCP_SERVER = join(LAB, 'npm-tools/node_modules/.bin/mcp-server-everything');
const WITNESS = '.scenario/bin/witness';

export const INHERITANCE: Probe[] = [
  {
    name: 'an MCP server',
    configure: (box, subject) =>
      addMcpServer(box, subject, [box.path(WITNESS), 'MCP server', MCP_SERVER, 'stdio'], {
        PLAIN: 'two words',
        'x-api-key': 'dashed',
        'spring.profiles.active': 'dotted',
      }),
    call: `await 'test -e ".scenario/seen/MCP server"' && echo started`,
    shows: /started/,
  },
  {
    name: 'a first look at the process list',
    call: `ps -eo pid=,lstart= >.scenario/processes; echo listed`,
    shows: /listed/,
  },
  {
    name: 'a hook',
    configure: (box, subject) => addStartHook(box, subject, [box.path(WITNESS), 'hook']),
    afterwards: 'ls .scenario/seen',
    shows: /^hook$/m,
  },
  {
    name: 'a hook that no shell starts',
    agents: ['claude'],
    configure: (box, subject) =>
      addHook(box, subject, 'SessionStart', { command: box.path(WITNESS), args: ['direct hook'] }),
    afterwards: 'ls .scenario/seen',
    shows: /^direct hook$/m,
  },
  {
    name: 'a hook that refuses a call',
    agents: ['claude', 'codex', 'gemini'],
    configure: (box, subject) =>
      addHook(box, subject, subject.name === 'gemini' ? 'BeforeTool' : 'PreToolUse', {
        command: 'if grep -q refuse-me; then echo the hook says no >&2; exit 2; fi',
      }),
    call: 'echo refuse-me >refused',
    shows: /the hook says no/,
  },
  {
    name: 'a deny rule',
    configure: (box, subject) => subject.deny(box),
    call: 'touch forbidden',
    shows: /denied|rejected|prevents/i,
  },
  {
    name: "a launch with the user's own settings",
    launch: [
      'umask 027; ulimit -Sn 1024; ulimit -Sc 0; ulimit -Ss 4096; trap "" USR2; exec 7</etc/passwd',
      `export EMPTY= LINES_OF_TEXT=$'one\\n two\\n' QUOTES="'\\"\\$x\\\\" ACCENTS=é日本 LATIN1=$'caf\\xe9'`,
      'export PERL5OPT=-Mstrict NODE_OPTIONS=--no-deprecation CDPATH=/nowhere LC_PAPER=C',
      'set -- env app.mode=dotted "$@"',
    ].join('\n'),
    call: 'witness call; echo reported',
    shows: /reported/,
  },
  {
    name: 'an exported function',
    files: { 'uses-module': '#!/bin/bash\nmodule load gcc\n' },
    launch: 'module() { echo "module ran: $*"; }; export -f module',
    call: './uses-module',
    shows: /module ran: load gcc/,
  },
  { name: 'both streams and a status', call: '{ echo out; echo err >&2; } 2>&1; exit 3', shows: /out\s+err/ },
  { name: 'standard error', call: 'echo only-err >&2', shows: /only-err/ },
  { name: 'a missing command', call: 'no-such-command', shows: /not found/ },
  { name: 'an error on a later line', call: 'true\ntrue\necho "line $LINENO"; cd gone 2>&1', shows: /No such file/ },
  { name: 'bytes that are not text', call: "printf 'a\\377b\\033[1mc\\r\\nno newline'", shows: /no newline/ },
  { name: 'standard input', call: 'timeout 20 cat; echo "cat gave $?"', shows: /cat gave 0/ },
  {
    name: 'a closed pipe',
    call: 'yes 2>/dev/null | head -n 1; echo "statuses ${PIPESTATUS[*]}"',
    shows: /statuses \d+ 0/,
  },
  {
    name: "the shell's own state",
    call: 'echo "arguments=$# flags=$-"; shopt -p | cksum; set +o | cksum; trap -p | wc -l',
    shows: /arguments=0/,
  },
  { name: "the shell's name", call: 'echo "$0"', shows: /bash/ },
  ...['TERM', 'KILL', 'SEGV'].map(
    (signal): Probe => ({
      name: `a shell that dies of ${signal}`,
      agents: SURVIVE_A_KILLED_SHELL,
      call: `echo dying; kill -${signal} $$`,
      shows: /dying/,
    }),
  ),
  { name: 'a status that looks like a signal', call: 'echo leaving; exit 143', shows: /leaving/ },
  {
    name: 'signals that a call traps',
    call: 'for name in INT QUIT HUP USR1; do bash -c "trap \'echo got $name\' $name; kill -$name \\$\\$"; done',
    shows: /got INT\s+got QUIT/,
  },
  {
    name: "a signal to the call's own group",
    unsandboxed: true,
    // Two signals that come close together count as one, so a single try would often miss a repeat.
    call: "n=0; trap 'n=$((n + 1))' USR1; for _ in {1..40}; do kill -USR1 0; sleep 0.02; done; echo repeated=$((n > 40))",
    agents: ['claude', 'codex', 'opencode', 'pi'],
    shows: /repeated=0/,
  },
  {
    name: "the call's group, named by its shell's pid",
    unsandboxed: true,
    // Copilot CLI refuses any `kill` that has no number in it.
    except: ['copilot'],
    call: 'kill -0 -- -$$ 2>/dev/null; echo "kill gave $?"',
    shows: /kill gave 0/,
  },
  { name: 'a shell that replaces itself', call: "exec sh -c 'echo replaced; exit 9'", shows: /replaced/ },
  { name: 'a lock on descriptor 9', call: '(flock -n 9 && echo locked) 9>lock; ls /dev/fd/', shows: /locked/ },
  {
    name: 'output through /dev/stdout',
    call: 'echo by name 2>&1 >>/dev/stdout; echo "echo gave $?"',
    shows: /echo gave/,
  },
  { name: 'a cleared environment', call: 'env -i bash -c \'echo "bare $#"\'', shows: /bare 0/ },
  {
    name: 'a pseudo-terminal',
    call: "script -qec 'test -t 0 && echo on a terminal' /dev/null",
    shows: /on a terminal/,
  },
  { name: 'a zsh inside a call', call: "zsh -c 'echo ${ZDOTDIR-unset} ${BASH_ENV-unset}'", shows: /unset unset/ },
  {
    name: "the rc file's function, alias and variable",
    before: `echo 'from_rc() { echo function; }; alias aliased="echo alias"; export FROM_RC=variable' >>~/.bashrc`,
    call: 'from_rc 2>/dev/null; aliased 2>/dev/null; echo $FROM_RC',
    shows: /variable/,
  },
  { name: 'background jobs', call: '(exit 4) & wait $!; echo "job gave $?"; wait; jobs', shows: /job gave 4/ },
  { name: 'a change of directory', files: { 'sub dir/file': '' }, call: 'cd "sub dir" && pwd', shows: /sub dir/ },
  { name: 'the directory of the next call', call: 'pwd; cd "$WORKSPACE"', shows: /work/ },
  {
    name: 'a long export line',
    call: 'export A="localhost" B="5432" C="postgres" D="app_test" E="test" F="debug"; echo "$A:$B"',
    shows: /localhost:5432/,
  },
  {
    name: 'a heredoc with 7,200 quotes',
    call: `cat >quotes <<'END'\n${`${"'a', 'b', 'c', ".repeat(4)}\n`.repeat(300)}END\nwc -l quotes`,
    shows: /300 quotes/,
  },
  {
    name: 'a search for a process by its arguments',
    call: 'pgrep -cf no-such-server',
    shows: /^(Output: )?\d+$/m,
  },
  {
    name: 'a server that a call leaves behind as it kills its group',
    agents: SURVIVE_A_KILLED_SHELL,
    unsandboxed: true,
    call: "trap 'kill 0' EXIT; setsid -f serve group >/dev/null 2>&1; await 'test -s .scenario/group.pid'; echo started",
    shows: /started/,
  },
  {
    name: 'a server that a call leaves behind',
    unsandboxed: true,
    call: "setsid -f serve plain >/dev/null 2>&1; await 'test -s .scenario/plain.pid'; echo started",
    shows: /started/,
  },
];

/** These come after the real tools, so that Berth has had seconds in which to stop something wrongly. */
export const LATER_CALLS: Probe[] = [
  {
    name: 'the processes that were there all along',
    unsandboxed: true,
    call: `ps -eo pid=,lstart=,comm= | grep -Ff .scenario/processes | awk '{ print $7 }' | sort -u`,
    shows: /^sshd$/m,
  },
  { name: 'an MCP tool', call: { tool: /echo$/, input: { message: 'over stdio' } }, shows: /Echo: over stdio/ },
  { name: 'a server in a later call', unsandboxed: true, call: 'state-of plain', shows: /running/ },
  {
    name: "a server after its call's kill 0",
    agents: SURVIVE_A_KILLED_SHELL,
    unsandboxed: true,
    call: 'state-of group',
    shows: /running/,
  },
  { name: 'an unused server after the session', unsandboxed: true, afterwards: 'state-of plain', shows: /running/ },
];
