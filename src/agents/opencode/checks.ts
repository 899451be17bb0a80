import type { AgentChecks, Trial } from '../checks.js';

const OPENCODE_CALL = `
const { Berth } = await import(JSON.parse(process.env.OPENCODE_CONFIG_CONTENT).plugin.at(-1));
const [hooks, config, env] = [await Berth({}), { shell: "/bin/sh" }, { ...process.env }];
await hooks.config(config);
await hooks["shell.env"]({}, { env });
const { spawnSync } = await import("node:child_process");
spawnSync(config.shell, ["-c", env.BERTH_TRIAL_COMMAND], { env, stdio: "inherit" });`;

export const opencodeChecks: AgentChecks = {
  markers: ['OPENCODE_PID'],
  markedPid: ({ OPENCODE_PID }): string | undefined => OPENCODE_PID,
  trial: (): Trial => ({ script: `exec "$BERTH_NODE" --input-type=module -e '${OPENCODE_CALL}'` }),
};
