import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Box } from '../support/box.js';

/** A home whose settings and rc files are links into a read-only store, as Nix makes them. Setup has run. */
async function managedHome() {
  const box = new Box();
  const files = { '.claude/settings.json': '{}', '.bashrc': '', '.profile': '' };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(box.home, name)), { recursive: true });
    symlinkSync(box.write(join('../store', name.replace('/', '-')), text, 0o444), join(box.home, name));
  }
  chmodSync(box.path('../store'), 0o555);
  onTestFinished(() => chmodSync(box.path('../store'), 0o755));
  box.write('../bin/claude', '#!/bin/sh\n', 0o755);
  expect((await box.berth(['setup', 'claude'])).status).toBe(1);
  const doctor = async () => {
    const { findings } = await box.json(['doctor']);
    const about = (check: string) => findings.find((finding) => finding.check === check && finding.agent === 'claude');
    return { setup: about('setup'), wrapper: about('wrapper') };
  };
  return { box, doctor };
}

test('with read-only settings and the launchers on PATH, the wrapper fires, and the advice can be followed', async () => {
  const { box, doctor } = await managedHome();
  box.env.PATH = [join(box.home, '.local/share/berth/bin'), box.env.PATH].join(delimiter);
  const { setup, wrapper } = await doctor();
  expect(wrapper.level).toBe('ok');
  expect(setup).toMatchObject({
    level: 'note',
    message: expect.stringContaining('only a start through its launcher is supervised. Typing its name runs that'),
    items: [`${box.home}/.claude/settings.json is read-only`],
    remedy: expect.stringContaining('`berth setup claude --dry-run` prints'),
  });

  const { stdout } = await box.berth(['setup', 'claude', '--dry-run']);
  const source = box.path('../store/.claude-settings.json');
  chmodSync(source, 0o644);
  box.write(source, /^\{.*^\}/ms.exec(stdout)[0]);
  chmodSync(source, 0o444);
  expect(await doctor()).toMatchObject({ setup: { level: 'ok' }, wrapper: { level: 'ok' } });
});

test('with read-only rc files too, doctor gives the PATH line, and does not advise --path', async () => {
  const { doctor } = await managedHome();
  expect((await doctor()).setup).toMatchObject({
    message: expect.stringContaining('Typing its name does not run that'),
    remedy: expect.stringMatching(/^Setup can't change .*: export PATH=/),
  });
});
