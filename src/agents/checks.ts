import type { Trial } from '../doctor/trial.js';
import { claudeChecks } from './claude/checks.js';
import type { Check } from './finding.js';

/** What `berth doctor` knows about one agent. */
export interface AgentChecks {
  /** Variables that the agent gives to what it starts. */
  markers: readonly string[];
  /** The agent's pid, where the markers tell it. */
  markedPid?(markers: Record<string, string>): string | undefined;
  /** A call under `berth run`. */
  trial?(): Trial;
  /** A call after `berth setup`, for an agent that is wrapped without a launcher; or why none would be. */
  directTrial?(): Trial | string;
  files?: readonly Check[];
}

const OPENCODE_CALL = `
const { Berth } = await import(JSON.parse(process.env.OPENCODE_CONFIG_CONTENT).plugin.at(-1));
const [hooks, config, env] = [await Berth({}), { shell: "/bin/sh" }, { ...process.env }];
await hooks.config(config);
await hooks["shell.env"]({}, { env });
const { spawnSync } = await import("node:child_process");
spawnSync(config.shell, ["-c", env.BERTH_TRIAL_COMMAND], { env, stdio: "inherit" });`;

export const AGENT_CHECKS: Record<string, AgentChecks> = {
  claude: claudeChecks,
  codex: {
    markers: ['CODEX_THREAD_ID'],
    trial: (): Trial => ({ args: ['exec'], script: 'CODEX_TOOL_CALL_ID=trial bash -c "$BERTH_TRIAL_COMMAND"' }),
  },
  opencode: {
    markers: ['OPENCODE_PID'],
    markedPid: ({ OPENCODE_PID }): string | undefined => OPENCODE_PID,
    trial: (): Trial => ({ script: `exec "$BERTH_NODE" --input-type=module -e '${OPENCODE_CALL}'` }),
  },
  pi: {
    markers: ['PI_SESSION_ID'],
    trial: (): Trial => ({
      script: '[ -r "$2" ] && "$BERTH_SHELL" -c "$BERTH_TRIAL_COMMAND"',
      caveat: 'its extension is in place, but only pi itself can load it',
    }),
  },
  gemini: {
    markers: ['GEMINI_CLI'],
    trial: (): Trial => ({ script: 'bash -c "shopt -u promptvars; $BERTH_TRIAL_COMMAND"' }),
  },
};
