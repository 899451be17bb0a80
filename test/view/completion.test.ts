import { expect, test } from 'vitest';
import { Box, need, until, which } from '../support/box.js';
import { startSession } from '../support/scenario.js';
import { Terminal } from '../support/terminal.js';

const SHELLS = {
  bash: (box: Box) => ['bash', '--rcfile', box.write('../home/rc', `PS1='ready> '\neval "$(berth completion bash)"`)],
  zsh: (box: Box) => {
    box.write('../home/.zshrc', `PS1='ready> '\nautoload compinit; compinit -u -D\neval "$(berth completion zsh)"`);
    return ['zsh', '-d'];
  },
  fish: (box: Box) => {
    // Without these directories, fish's first start reads every man page in the background.
    for (const base of ['.local/share', '.cache']) box.write(`../home/${base}/fish/generated_completions/none`, '');
    const setup = 'set fish_autosuggestion_enabled 0; function fish_prompt; echo "ready> "; end';
    return ['fish', '-C', `${setup}; berth completion fish | source`];
  },
};

test.for(Object.keys(SHELLS))('Tab completes in %s', async (shell, context) => {
  need(context, which(shell), shell);
  const box = new Box();
  box.write('hook-file.sh', '');
  box.write('../bin/zebra-agent', '', 0o755);
  const session = await startSession(box);
  const terminal = new Terminal(context, box, SHELLS[shell](box));
  await terminal.see('ready>');

  for (const [typed, completed] of [
    ['doct', 'doctor'],
    ['daemon sta', 'daemon status'],
    ['ps --sort mem', 'ps --sort memory'],
    ['run --no-env --call-me', 'run --no-env --call-memory'],
    ['run --agent=cla', 'run --agent=claude'],
    ['run --agent claude -- zebra-a', 'run --agent claude -- zebra-agent'],
    ['run cat hook-f', 'run cat hook-file.sh'],
    ['envfile repair hook-f', 'envfile repair hook-file.sh'],
    [`stop ${session.id.slice(0, 3)}`, `stop ${session.id}`],
    ['stop --servers wor', 'stop --servers work'],
  ]) {
    terminal.tmux('send-keys', '-l', `berth ${typed}\t`);
    await terminal.see(`ready> berth ${completed}`, 30_000);
    terminal.press('C-u');
    await until(() => !terminal.screen().includes('ready> berth'));
  }
  await session.end();
});

test('zsh also loads the script from a file on fpath', async (context) => {
  need(context, which('zsh'), 'zsh');
  const box = new Box();
  box.write('functions/_berth', (await box.berth(['completion', 'zsh'])).stdout);
  box.write('../home/.zshrc', `PS1='ready> '\nfpath+=(${box.path('functions')})\nautoload compinit; compinit -u -D`);
  const terminal = new Terminal(context, box, ['zsh', '-d']);
  await terminal.see('ready>');
  terminal.tmux('send-keys', '-l', 'berth doct\t');
  expect(await terminal.see('berth doctor')).not.toContain('not found');
});

test('offers the commands of --help, and starts no supervisor', async () => {
  const box = new Box();
  const offers = async (...words: string[]) =>
    (await box.berth(['__complete', 'bash', ...words])).stdout.match(/^[^\t\n]+/gm).slice(1);
  const help = (await box.berth(['--help'])).stdout.split('Commands:')[1];
  expect(await offers('')).toEqual(help.match(/(?<=^ {2})\w+/gm));
  expect(await offers('ps', '--h')).toEqual(['--help']);
  expect(await offers('stop', '')).toEqual([]);
  expect((await box.json(['daemon', 'status'])).running).toBe(false);
  expect((await box.berth(['completion', 'tcsh'])).status).toBe(2);
});
