import type { AgentChecks, Trial } from '../agents/checks.js';
import type { CheckContext, Finding } from '../agents/finding.js';
import { allAgents } from '../agents/index.js';
import { type SetupContext, type SetupTarget, setupContext } from '../setup/description.js';
import { describePathStep, pathStatus } from '../setup/path-status.js';
import { type SetupStatus, setupStatus } from '../setup/status.js';
import { READ_ONLY } from '../setup/user-files.js';
import { isExecutable } from '../system/executable.js';
import { plural } from '../system/printable.js';
import { OWN_COMMAND, runLine, tryWrapper } from './trial.js';

const PLAIN_TRIAL: Trial = { script: '"$BERTH_SHELL" -c "$BERTH_TRIAL_COMMAND"' };

function gapOf({ installed, state, launcher }: SetupStatus): Finding['gap'] {
  if (!installed || (state !== 'none' && launcher?.onPath !== false)) return undefined;
  return state === 'none' || state === 'launcher-only' ? 'unsupervised' : 'no-launcher';
}

type SetupState =
  { level: 'ok'; message: string } | { level: 'note' | 'problem'; message: string; remedy: string; items?: string[] };

/** Where a tool such as Nix generates the file, running setup again would only fail again. */
function remedyFor({ agent, obstacles }: SetupStatus): string {
  if (obstacles.length === 0) return `Run \`berth setup ${agent}\`.`;
  if (!obstacles.every(({ reason }) => reason.endsWith(READ_ONLY)))
    return `Correct that, then run \`berth setup ${agent}\`.`;
  return `\`berth setup ${agent} --dry-run\` prints Berth's entries. Put them where that file is generated, in place of any older ones.`;
}

function judgeLauncher({ agent, launcher }: SetupStatus, target: SetupTarget, context: SetupContext): SetupState {
  const { without, ideSetting } = target.setup(context).launcher ?? {};
  if (launcher?.onPath === false) {
    const message = `${agent} is set up, but typing its name does not run its launcher. Without it, ${without}`;
    return { level: 'note', message, remedy: describePathStep(pathStatus(context), context) };
  }
  const inIdes = ideSetting ? `. In an IDE, ${ideSetting} must name its launcher, or ${without}` : '';
  return { level: 'ok', message: `${agent} is set up${inIdes}` };
}

function judgeSetup(status: SetupStatus, target: SetupTarget, context: SetupContext): SetupState {
  const { agent, state, stale, obstacles, launcher } = status;
  const items = [...stale, ...obstacles.map(({ file, reason }) => `${file} ${reason}`)];
  const remedy = remedyFor(status);
  switch (state) {
    case 'none':
      return {
        level: 'note',
        message: `${agent} is not set up, so only \`berth run ${agent}\` is supervised`,
        remedy: `To supervise it however it starts, run \`berth setup ${agent}\`.`,
      };
    case 'broken':
      return {
        level: 'problem',
        message: `${agent}'s setup has lost a script`,
        items,
        remedy: `Run \`berth setup ${agent}\`.`,
      };
    case 'outdated':
      return { level: 'note', message: `${agent}'s setup is out of date`, items, remedy };
    case 'launcher-only': {
      const only = `setup can't change ${agent}'s settings, so only a start through its launcher is supervised`;
      const typing = launcher?.onPath ? 'runs' : 'does not run';
      const next = launcher?.onPath ? remedy : describePathStep(pathStatus(context), context);
      return { level: 'note', message: `${only}. Typing its name ${typing} that`, items, remedy: next };
    }
    case 'current':
      return judgeLauncher(status, target, context);
  }
}

async function checkWrapper(
  { agent, state, hasEntries, launcher }: SetupStatus,
  checks: AgentChecks,
  context: SetupContext,
  { listing }: CheckContext,
): Promise<Finding> {
  const found = { check: 'wrapper', agent };
  const isSetUp = state !== 'none';
  // Settings that lack this release's entries lead to no wrapper, and the setup's own finding says so.
  const direct = hasEntries ? checks.directTrial?.() : undefined;
  const needsLauncher = typeof direct === 'string' && !!launcher?.onPath;
  const isDirect = direct !== undefined && !needsLauncher;
  const trial = isDirect ? direct : (checks.trial?.() ?? PLAIN_TRIAL);
  const start = isDirect ? [] : runLine(isSetUp ? [context.berth] : OWN_COMMAND, agent);
  const failure = typeof trial === 'string' ? trial : await tryWrapper(start, trial);
  if (failure !== undefined) {
    const remedy = isSetUp
      ? `Correct that, or run \`berth setup ${agent}\` again.`
      : 'Correct that, or install Berth again.';
    return { ...found, level: 'problem', message: `${agent}'s call wrapper does not fire: ${failure}`, remedy };
  }
  if (needsLauncher) {
    const message = `${agent}'s call wrapper fires only through its launcher, because ${direct}`;
    return { ...found, level: 'note', message, remedy: 'Start it by its name, and have any IDE use the launcher.' };
  }
  const seen = listing?.sessions.filter((session) => session.agent === agent && session.calls.length > 0).length;
  const caveat = typeof trial === 'object' && trial.caveat ? ` (${trial.caveat})` : '';
  const live = seen ? `, and for the real calls of ${plural(seen, 'running session')}` : caveat;
  return { ...found, level: 'ok', message: `${agent}'s call wrapper fired for a trial call${live}` };
}

async function checkOwnWrapper(): Promise<Finding> {
  const check = 'wrapper';
  const failure = await tryWrapper(runLine(OWN_COMMAND, 'generic'), PLAIN_TRIAL);
  if (failure === undefined) return { check, level: 'ok', message: '$BERTH_SHELL wrapped a trial call' };
  return {
    check,
    level: 'problem',
    message: `$BERTH_SHELL wraps no call: ${failure}`,
    remedy: 'Correct that, or install Berth again.',
  };
}

export async function checkAgents({ listing }: CheckContext): Promise<Finding[]> {
  const context = setupContext();
  const canTry = !!listing && isExecutable('/bin/sh');
  const findings = canTry ? [await checkOwnWrapper()] : [];
  const absent: string[] = [];
  // One at a time, since doctor is often run on a machine that is already short of memory.
  for (const agent of allAgents()) {
    const target = await agent.loadSetup();
    const status = setupStatus(target, context);
    if (!status.installed && status.state === 'none') absent.push(target.name);
    else {
      findings.push({ check: 'setup', agent: target.name, gap: gapOf(status), ...judgeSetup(status, target, context) });
      if (canTry) findings.push(await checkWrapper(status, await agent.loadChecks(), context, { listing }));
    }
  }
  if (absent.length > 0) findings.push({ check: 'setup', level: 'ok', message: `not installed: ${absent.join(', ')}` });
  return findings;
}
