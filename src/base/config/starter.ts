import { SECTIONS } from './sections.js';
import type { Section } from './setting.js';
import { writeValue } from './write.js';

const HEAD = `## Berth's config. Every key is shown with its default: remove the "# " before one to change it.
## \`berth config\` shows what is in force, and names any mistake.`;

const TAIL = `## Most sections can be repeated for one agent, or for the workspaces at or below a path.
# [agents.codex.limits]
# call_memory = "2G"

# [workspaces."~/src/browser".limits]
# call_memory = "50%"`;

/** What the keys are for. A key that is missing here is still in the starter file, with what it allows. */
const PURPOSES: Readonly<Record<string, string>> = {
  'limits.call_memory': 'The memory that one command may use',
  'limits.call_tasks': 'The processes and threads of one command',
  'limits.call_time': 'How long a command that is no server may run',
  'limits.tree_memory': 'The memory of a session and all that are nested in it',
  'limits.tree_tasks': 'The processes and threads of a session and all that are nested in it',
  'limits.total_memory': 'The memory of all sessions together',
  'limits.disk_floor': 'The free space that commands must leave on each disk',
  'limits.max_depth': 'How deep agents may nest',
  'limits.max_agents': 'How many agents one tree may have',
  'sharing.enabled': 'Whether heavy commands take turns when memory or the CPU is short, and give way to your programs',
  'sharing.max_wait': 'The longest that a command waits for its turn',
  'sharing.share_cores': 'Whether parallel tools are told to use their share of the cores',
  'cleanup.grace': 'The time from TERM to KILL',
  'cleanup.linger': 'How long a server that outlives its session may go unused, and a detached job idle',
  'cleanup.finish': "The time to finish for a hook's work, and for a job at work that was not detached",
  'cleanup.spare': 'More programs that the clean-up leaves running',
  'env.import': "Which of your shell's variables a session gets",
  'env.names': "Variables that always take your shell's current value",
  'env.required': 'The same, with a warning if one is missing',
  'env.exclude': 'Variables that are never imported',
  'env.shell': 'The shell to ask, if it is not $SHELL',
  'env.probe_in': 'Where that shell starts',
  'env.timeout': 'How long the shell, direnv and mise have to answer',
  'env.max_age': 'How old an answer may get, where 0 is any age',
  'env.watch': 'Whether to ask the shell again soon after a start-up file changes',
  'env.direnv': "Whether to add direnv's values",
  'env.mise': "Whether to add mise's values",
  'containers.track': "Whether to follow the containers that a session's commands start",
  'containers.stop': 'Which of those are stopped when the session ends',
  'ports.names': 'More variables that get the value of BERTH_PORT',
  'reach.kill_by_name': "Which processes a command's pkill, killall and fuser reach",
  'model.note': "Whether the agent's model gets a note about Berth",
  'notify.command': 'What to run for each alert, which it gets as JSON on its input',
  'notify.desktop': 'Whether alerts appear as desktop notifications',
  'notify.on': 'The kinds of alert to pass on',
  'brokers.memory': 'The memory of one broker',
  'brokers.tasks': 'The processes and threads of one broker',
  'brokers.idle': 'How long an unused broker stays',
  'brokers.start_timeout': 'How long a broker has to start',
  'brokers.drain': 'How long the clients of a broker have to finish before it stops',
  'brokers.start_from_sandbox': 'Whether a sandboxed command may start a broker',
  'supervisor.idle': 'How long the supervisor stays with nothing to do',
  'supervisor.cgroup': 'Where the kernel enforces the caps',
  'supervisor.marks': 'It has no effect',
};

function describeSection(name: string, section: Section): string {
  const lines = Object.entries(section).flatMap(([key, setting]) => [
    `## ${PURPOSES[`${name}.${key}`] ?? 'Allowed'}: ${setting.allowed}.`,
    `# ${key} = ${writeValue(setting, setting.fallback)}`,
  ]);
  return [`[${name}]`, ...lines].join('\n');
}

/** A config file that changes nothing as it stands, so that later releases' defaults still apply. */
export function starterConfig(): string {
  const sections = Object.entries<Section>(SECTIONS).map(([name, section]) => describeSection(name, section));
  return `${[HEAD, ...sections, TAIL].join('\n\n')}\n`;
}
