import type { AgentChecks, Trial } from '../agents/checks.js';
import type { Finding, Scene } from '../agents/finding.js';
import { AGENTS } from '../agents/index.js';
import { isExecutable } from '../platform/programs.js';
import { type SetupContext, type SetupTarget, setupContext } from '../setup/description.js';
import { describePathStep, pathStatus } from '../setup/path-status.js';
import { type SetupStatus, setupStatus } from '../setup/status.js';
import { plural } from '../text/printable.js';
import { OWN_COMMAND, runLine, tryWrapper } from './trial.js';

const PLAIN_TRIAL: Trial = { script: '"$BERTH_SHELL" -c "$BERTH_TRIAL_COMMAND"' };

function gapOf({ installed, state, launcher }: SetupStatus): Finding['gap'] {
  if (!installed) return undefined;
  if (state === 'none') return 'unsupervised';
  return launcher && !launcher.onPath ? 'no-launcher' : undefined;
}

function describeSetup(target: SetupTarget, context: SetupContext, status: SetupStatus): Finding {
  const { agent, state, stale, obstacles, launcher } = status;
  const found = { check: 'setup', agent, gap: gapOf(status) };
  const again = `Run \`berth setup ${agent}\`.`;
  if (state === 'none') {
    const message = `${agent} is not set up, so only \`berth run ${target.program ?? agent}\` is supervised`;
    return {
      ...found,
      level: 'note',
      message,
      remedy: `To supervise it however it starts, run \`berth setup ${agent}\`.`,
    };
  }
  if (state !== 'current') {
    const items = [...stale, ...obstacles.map(({ file, reason }) => `${file} ${reason}`)];
    if (state === 'broken')
      return { ...found, level: 'problem', message: `${agent}'s setup has lost a script`, items, remedy: again };
    return { ...found, level: 'note', message: `${agent}'s setup is out of date`, items, remedy: again };
  }
  if (!launcher || launcher.onPath) return { ...found, level: 'ok', message: `${agent} is set up` };
  const message = `${agent} is set up, but typing its name does not run its launcher. Without it, ${target.setup(context).launcher?.without}`;
  return { ...found, level: 'note', message, remedy: describePathStep(pathStatus(context), context) };
}

async function checkWrapper(
  { agent, state }: SetupStatus,
  checks: AgentChecks,
  context: SetupContext,
  { listing }: Scene,
): Promise<Finding> {
  const found = { check: 'wrapper', agent };
  const isSetUp = state !== 'none';
  const direct = isSetUp ? checks.directTrial?.() : undefined;
  const trial = direct ?? checks.trial?.() ?? PLAIN_TRIAL;
  const launcher = direct ? [] : runLine(isSetUp ? [context.berth] : OWN_COMMAND, agent);
  const failure = typeof trial === 'string' ? trial : await tryWrapper(launcher, trial);
  if (failure !== undefined) {
    const remedy = isSetUp
      ? `Correct that, or run \`berth setup ${agent}\` again.`
      : 'Correct that, or install Berth again.';
    return { ...found, level: 'problem', message: `${agent}'s call wrapper does not fire: ${failure}`, remedy };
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

export async function checkAgents(scene: Scene): Promise<Finding[]> {
  const context = setupContext();
  const canTry = !!scene.listing && isExecutable('/bin/sh');
  const findings = canTry ? [await checkOwnWrapper()] : [];
  const absent: string[] = [];
  // One at a time, since doctor is often run on a machine that is already short of memory.
  for (const agent of AGENTS) {
    const target = await agent.loadSetup();
    const status = setupStatus(target, context);
    if (!status.installed && status.state === 'none') absent.push(target.name);
    else {
      findings.push(describeSetup(target, context, status));
      if (canTry) findings.push(await checkWrapper(status, await agent.loadChecks(), context, scene));
    }
  }
  if (absent.length > 0) findings.push({ check: 'setup', level: 'ok', message: `not installed: ${absent.join(', ')}` });
  return findings;
}
