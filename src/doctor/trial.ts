import { spawn } from 'node:child_process';
import type { Trial } from '../agents/checks.js';
import { killChildGroup } from '../system/child-group.js';
import { packagePath } from '../system/paths.js';

/** Long enough for a slow shell probe, which joining a session waits for. */
const TIMEOUT_MS = 30_000;
const COMMAND = 'echo "berth doctor made call ${BERTH_CALL:-none}"';

export const OWN_COMMAND: readonly string[] = [process.execPath, packagePath('dist', 'berth.cjs')];

/** The words that start an agent under `berth run`. */
export function runLine(berth: readonly string[], agent: string): string[] {
  return [...berth, 'run', '--agent', agent, '--no-env', '--'];
}

/** Starts a stand-in agent with `launcher` before it. Resolves to why its command was not wrapped, or to nothing. */
export function tryWrapper(launcher: readonly string[], { script, args = [] }: Trial): Promise<string | undefined> {
  const [program = '', ...rest] = [...launcher, packagePath('integrations', 'doctor', 'stand-in'), ...args];
  // Doctor may itself run in a call, whose number would pass for the trial's.
  const env = { ...process.env, BERTH_CALL: undefined, BERTH_TRIAL: script, BERTH_TRIAL_COMMAND: COMMAND };
  const child = spawn(program, rest, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text: Buffer) => {
      output += text;
    });
  }
  return new Promise((resolve) => {
    const finish = (failure: string): void => {
      clearTimeout(timer);
      killChildGroup(child);
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      resolve(/made call \d+/.test(output) ? undefined : (/^berth: (.*?)\.?$/m.exec(output)?.[1] ?? failure));
    };
    const timer = setTimeout(() => finish('it did not finish in time'), TIMEOUT_MS);
    child.on('error', (error) => finish(error.message));
    child.on('close', (status) =>
      finish(
        output.includes('made call none')
          ? 'the command ran, but outside it'
          : `the command did not run (status ${status})`,
      ),
    );
  });
}
