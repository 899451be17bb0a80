import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { AgentName } from '../support/agents.js';
import { alive, need, until, which } from '../support/box.js';
import { type Mode, Trial } from './trial.js';

const RESET = 'export PATH=/usr/bin:/bin:$PATH\n';
const START_UP_FILES = ['.profile', '.bashrc', '.zshenv', '.zprofile', '.zshrc'];
const isInOwnNamespace = () => readFileSync('/proc/1/cmdline', 'utf8').includes('enter-namespace.sh');

interface Case {
  name: AgentName;
  mode: Mode;
  shell?: string;
  /** Codex then keeps its own snapshot of the login shell. */
  noEnv?: boolean;
  /** The ways in which the model asks for the command. */
  inputs?: object[];
}

test.for<Case>([
  { name: 'claude', mode: 'run', shell: 'zsh' },
  { name: 'claude', mode: 'direct' },
  { name: 'codex', mode: 'run', inputs: [{}, { workdir: '/' }, { shell: 'zsh', workdir: '/' }] },
  { name: 'codex', mode: 'run', noEnv: true, inputs: [{}, { shell: 'zsh' }, { shell: 'sh' }] },
  { name: 'opencode', mode: 'run', shell: 'zsh' },
  { name: 'pi', mode: 'run' },
  { name: 'gemini', mode: 'run' },
])('pkill -f in $name, by $mode, stops only its own server (%#)', async (one, context) => {
  need(context, process.platform === 'linux' && isInOwnNamespace(), 'a pid namespace of its own');
  const trial = await Trial.open(context, one.mode, one.name);
  const { box, agents } = trial;
  await trial.install();
  const server = trial.sleep(1);
  const users = box.start(server.split(' '));
  const serve = (file: string) =>
    `setsid sh -c 'echo $$ >${box.path(file)}; exec ${server}' </dev/null >/dev/null 2>&1 & until [ -s ${box.path(file)} ]; do sleep 0.05; done`;
  box.start(['berth', 'run', '--no-env', '--', 'sh', box.write('other.sh', `${serve('others')}; exec sleep 600`)]);
  const others = await box.pid('others');

  // Every file that any of the agents reads puts the real tools first.
  for (const name of START_UP_FILES) box.write(join(box.home, name), RESET);
  // The scripts that start pi and Gemini CLI here are bash's too.
  box.write(join(box.home, 'env'), `[ -z "$BERTH_CALL" ] || ${RESET}`);
  const env = {
    BASH_ENV: join(box.home, 'env'),
    CLAUDE_ENV_FILE: join(box.home, 'env'),
    SHELL: which(one.shell ?? 'bash'),
  };
  const inputs = one.inputs ?? [{}];
  agents.steps(
    inputs.flatMap((input, at) => [
      serve(`own${at}`),
      { sh: `pkill -f '^${server}$'; echo "status $?, $(printenv BASH_ENV)"`, input },
      async () => {
        const own = await box.pid(`own${at}`);
        await until(() => !alive(own));
        return `: ${at}`;
      },
    ]),
  );
  if (one.noEnv) await box.berth(['run', '--no-env', '--', ...agents.argv(one.name)], { env });
  else await trial.play(one.name, env);

  const results = agents.results().filter((_, at) => at % 3 === 1);
  expect(results).toHaveLength(inputs.length);
  for (const result of results) {
    expect(result, results.join('\n')).toMatch(
      new RegExp(`pkill left alone .*pid ${users.pid}, the user's.*pid ${others}, session \\w+'s`),
    );
    expect(result).toContain(`status 0, ${env.BASH_ENV}`);
  }
  expect([alive(users.pid), alive(others)]).toEqual([true, true]);
});
