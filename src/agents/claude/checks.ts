// What `berth doctor` checks for Claude Code.
import { existsSync } from 'node:fs';
import { inspectEnvFiles } from '../../base/envfile/budget.js';
import { reportFitting } from '../../base/envfile/report.js';
import { formatSize } from '../../base/text/units.js';
import { currentDirectory } from '../../system/paths.js';
import { plural, shellQuote } from '../../system/printable.js';
import { ownVariables } from '../../system/variables.js';
import type { AgentChecks, Trial } from '../checks.js';
import { RELOAD_ADVICE, repairAndReload } from '../env-files.js';
import { type Finding, type Repairs, RUN_FIX } from '../finding.js';
import { collectSessionDirectories, inspectSessionDirectories, type SessionDirectory } from './collect.js';
import { configDirectory, envFilesIn, sessionsRoot } from './layout.js';
import { isOwnShell, SHELL_SETTING } from './own-shell.js';
import { faultOf, repairSessionDirectory } from './session-dirs.js';
import { settingsVariables } from './settings.js';

const agent = 'claude';
const SOCKET = 'CLAUDE_CODE_MESSAGING_SOCKET';
/** Every session leaves one, so a few are no fault. */
const PILE = 50;
const FAULTS = { 'read-only': 'is read-only', 'not-a-directory': 'is not a directory' } as const;

function describeDead(config: string, paths: string[]): Finding {
  const counted = (count: number): string => plural(count, 'dead session directory', 'dead session directories');
  return {
    ...{ check: 'dead-directories', agent, paths, level: paths.length >= PILE ? 'problem' : 'note', remedy: RUN_FIX },
    message: `${counted(paths.length)} in ${sessionsRoot(config)}`,
    fix: (): Repairs => ({ done: [`removed ${counted(collectSessionDirectories(config).length)}`] }),
  };
}

function checkDirectories(): Finding[] {
  const config = configDirectory();
  const root = sessionsRoot(config);
  const stuck = { check: 'stuck-directory', agent, level: 'problem' } as const;
  const findings: Finding[] = [];
  const configFault = faultOf(config);
  if (configFault) {
    // It may be read-only on purpose, as a managed one is, so the choice is the user's.
    const remedy = `Run \`chmod u+rwx ${shellQuote(config)}\`, or set CLAUDE_CONFIG_DIR to a writable directory.`;
    findings.push({
      ...stuck,
      paths: [config],
      message: `${config} ${FAULTS[configFault]}, so Bash calls may fail`,
      remedy,
    });
  }
  const directories = inspectSessionDirectories(config);
  for (const { path, state, fault } of [{ path: root, state: 'root', fault: faultOf(root) }, ...directories]) {
    if (!fault || state === 'dead' || (configFault && path === root)) continue;
    const victim = { root: "new sessions'", live: "its live session's" }[state] ?? "a resumed session's";
    const message = `${path} ${FAULTS[fault]}, so ${victim} Bash calls may fail or lose variables`;
    findings.push({
      ...stuck,
      paths: [path],
      message,
      remedy: RUN_FIX,
      fix: (): Repairs => ({ done: repairSessionDirectory(path) }),
    });
  }
  const dead = directories.filter(({ state }) => state === 'dead').map(({ path }) => path);
  if (dead.length > 0) findings.push(describeDead(config, dead));
  if (findings.length > 0 || !existsSync(root)) return findings;
  const live = directories.filter(({ state }) => state === 'live').length;
  const message = `${live} live, ${directories.length - live} kept for a resume, none stuck or dead`;
  return [{ check: 'directories', agent, level: 'ok', message }];
}

function repair({ path, state }: SessionDirectory): Repairs {
  const [fitting] = repairAndReload([path], { followLinks: false });
  if (!fitting) return { done: [] };
  const { done, problems } = reportFitting(fitting);
  const unheard = state === 'live' && fitting.reload === 'unwatched';
  return { done, problems: [...problems, ...(unheard ? [RELOAD_ADVICE] : [])] };
}

function checkSession(directory: SessionDirectory): Finding[] {
  const { state, cost, limit, files } = inspectEnvFiles(envFilesIn(directory.path));
  const damaged = files.filter(({ damage }) => damage.length > 0);
  if (state === 'ok' && damaged.length === 0) return [];
  const whose = directory.state === 'live' ? "a live session's" : "a resumable session's";
  const effect = state === 'near' && damaged.length === 0 ? 'long commands fail' : 'every command fails';
  const fault =
    state === 'ok'
      ? 'are damaged'
      : `take ${formatSize(cost)} of the ${formatSize(limit)} that a command line can have`;
  const items = files
    .toSorted((a, b) => b.bytes - a.bytes)
    .map(
      ({ file, bytes, damage: [first] }) =>
        `${file}: ${first ? `line ${first.line} ${first.reason}` : plural(bytes, 'byte')}`,
    );
  return [
    {
      ...{ check: 'env-files', agent, level: 'problem', items, paths: files.map(({ file }) => file), remedy: RUN_FIX },
      message: `${whose} env files ${fault}, so ${effect}`,
      fix: (): Repairs => repair(directory),
    },
  ];
}

function checkEnvFiles(): Finding[] {
  const directories = inspectSessionDirectories(configDirectory()).filter(
    ({ path, state }) => state !== 'dead' && envFilesIn(path).length > 0,
  );
  const findings = directories.flatMap(checkSession);
  if (findings.length > 0 || directories.length === 0) return findings;
  return [
    {
      check: 'env-files',
      agent,
      level: 'ok',
      message: `those of ${plural(directories.length, 'session')} fit with room to spare`,
    },
  ];
}

function callThrough(shell: string): Trial {
  const marks = 'CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=';
  return { script: `${marks} ${shell} -c "$BERTH_TRIAL_COMMAND && pwd -P >| /dev/null"` };
}

function directTrial(): Trial | string {
  const shell = settingsVariables({ argv: [], env: ownVariables(), cwd: currentDirectory() })[SHELL_SETTING];
  if (shell && isOwnShell(shell)) return callThrough(shellQuote(shell));
  return shell === undefined
    ? `no settings file sets ${SHELL_SETTING}`
    : `the settings that apply in ${currentDirectory()} set ${SHELL_SETTING} to something else`;
}

export const claudeChecks: AgentChecks = {
  markers: ['CLAUDE_PID', SOCKET],
  // An MCP server gets no CLAUDE_PID, or an outer agent's. The socket is named after its own.
  markedPid: (markers): string | undefined =>
    /[\\/](\d+)\.sock$/.exec(markers[SOCKET] ?? '')?.[1] ?? markers.CLAUDE_PID,
  trial: (): Trial => callThrough(`"$${SHELL_SETTING}"`),
  directTrial,
  files: [checkDirectories, checkEnvFiles],
};
