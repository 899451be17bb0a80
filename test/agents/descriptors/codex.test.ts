import { expect, test } from 'vitest';
import { codex, DAEMON } from '../../../src/agents/codex/adapter.js';
import { runModeOf } from '../../../src/agents/codex/arguments.js';
import { matchSpare } from '../../../src/engine/spare.js';
import { Box } from '../../support/box.js';

test.for([
  ['', 'terminal'],
  ['resume --last', 'terminal'],
  ['-C agents -m exec', 'terminal'],
  ['-- exec', 'terminal'],
  ['--no-daemon', 'own-process'],
  ['-p work exec resume', 'own-process'],
  ['app-server', 'own-process'],
  ['app-server daemon start', 'elsewhere'],
  ['--remote=unix://', 'elsewhere'],
  ['agents', 'elsewhere'],
  ['login status', 'elsewhere'],
])('the commands of `codex %s` run in: %s', ([line, mode]) => {
  expect(runModeOf(['codex', ...line.split(' ').filter(Boolean)])).toBe(mode);
});

test.for([
  ['app-server --listen unix:// --analytics-default-enabled --managed-daemon', true],
  ['app-server daemon pid-update-loop', true],
  ['app-server', false],
  ['exec explain --managed-daemon', false],
] as const)('`codex %s` is the shared daemon: %s', ([line, shared]) => {
  expect(!!matchSpare({ name: 'codex', argv: ['/opt/bin/codex', ...line.split(' ')] }, [DAEMON])).toBe(shared);
});

test.for([
  ['codex exec', 'new'],
  ['npx @openai/codex exec', undefined],
  ['sh -c codex', undefined],
])("the note's flag goes only to Codex itself: `%s`", ([line, kind]) => {
  const box = new Box();
  const { root } = box;
  const [name, ...args] = line.split(' ');
  const program = box.path(`programs/${name}`);
  const launch = { argv: [program, ...args], env: { HOME: root }, cwd: root, directory: root, notices: [] };
  expect(codex.noteAtLaunch({ ...launch, help: 'Usage: --config KEY=VALUE' })?.kind).toBe(kind);
});

test.for([
  ['model = "theirs"', 'new'],
  ['# For all.\ndeveloper_instructions = "Mind the gap."', undefined],
])("the note's flag gives way to an organisation's config, if that has instructions: %j", ([config, kind]) => {
  const box = new Box();
  const cache = { signed_payload: { bundle: { config_toml: { enterprise_managed: [{ contents: config }] } } } };
  box.write(`${box.home}/.codex/cloud-config-bundle-cache.json`, JSON.stringify(cache));
  const launch = { argv: ['codex', 'exec'], env: { HOME: box.home }, cwd: box.cwd, help: '--config' };
  expect(codex.noteAtLaunch(launch)?.kind).toBe(kind);
});

test("only the model's command is taken from a call's script", () => {
  const script = `__CODEX_SNAPSHOT_OVERRIDE_0="\${A-}"\nexport PATH='/private'\n\nexec '/bin/bash' -c 'echo '"'"'a\nb'"'"''`;
  expect(codex.unwrap(script)).toBe("echo 'a\nb'");
  expect(codex.unwrap('__CODEX_SNAPSHOT_ in a form not yet seen')).toBe('');
});

test('with no bubblewrap on PATH, the shim is given the one in the Codex package, unless a sandbox could write it', async () => {
  const box = new Box();
  const report = '#!/bin/sh\necho "[$BERTH_CODEX_BWRAP]"\n';
  const elsewhere = (await box.run(['mktemp', '-d', '/var/tmp/codex.XXXXXX'])).stdout.trim();
  const ask = async (root: string) => {
    const bundled = box.write(`${root}/@openai/codex-linux-x64/vendor/target/codex-resources/bwrap`, '', 0o755);
    const program = box.write(`${root}/@openai/codex/bin/codex.js`, report, 0o755);
    const { stdout } = await box.berth(['run', '--no-env', program, 'exec'], { env: { PATH: '/nowhere' } });
    return stdout === `[${bundled}]\n`;
  };
  expect([await ask(elsewhere), await ask(box.cwd)]).toEqual([true, false]);
  await box.run(['rm', '-r', elsewhere]);
});
