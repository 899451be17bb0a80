import { expect, test } from 'vitest';
import { shownCommand } from '../../src/base/log/commands/shown.js';
import { Box } from '../support/box.js';

const maskCommand = (command: string) => shownCommand({ argv: [command], env: {} });

test.each([
  ['npm test -- --watch', 'npm test -- --watch'],
  ["API_KEY='a b' make deploy", 'API_KEY=*** make deploy'],
  ["export A='x' B=y\nexport C=z; ls", 'ls'],
  [
    'export A="localhost" B="5432" C="postgres" D="app_test" E="test" F="debug"',
    'export A=*** B=*** C=*** D=*** E=*** F=***',
  ],
  ['deploy --token hunter2 --api-key=abc now', 'deploy --token *** --api-key=*** now'],
  [
    'curl -H "Authorization: Basic abc" -u me:pw https://u:pw@host/',
    'curl -H "Authorization: ***" -u me:*** https://u:***@host/',
  ],
  ['echo sk-ant-abcdefgh ghp_0123456789abc', 'echo *** ***'],
  ['echo 0123456789abcdef0123456789abcdef', 'echo ***'],
])('%j is shown as %j', (command, shown) => expect(maskCommand(command)).toBe(shown));

test("a value from the process's environment is masked wherever it stands, but a path is not", () => {
  const env = { PLAIN: 'purple-elephant', HOME: '/home/someone' };
  expect(shownCommand({ argv: ['serve', 'x=purple-elephant', '/home/someone/purple-elephant'], env })).toBe(
    'serve x=*** /home/someone/***',
  );
});

test('a long command is cut short', () => {
  expect(maskCommand('echo hi; '.repeat(100_000))).toHaveLength(200);
});

test('neither a secret nor a control character reaches the listing, the log or the state directory', async () => {
  const box = new Box();
  box.write('\x1b[2J', '');
  box.write('idle', 'sleep 300; :');
  const script = `"$BERTH_SHELL" -c "sh idle $PLANTED '\x1b[2J' >/dev/null 2>&1 & berth ps; berth ps --json; grep -r $PLANTED $BERTH_HOME"`;
  const run = await box.berth(['run', 'sh', '-c', script], { env: { PLANTED: 'purple-elephant' } });
  const log = await box.berth(['log']);
  expect(log.stdout).toContain(String.raw`\x1b[2J`);
  for (const output of [run.stdout, log.stdout]) {
    expect(output).not.toContain('purple-elephant');
    expect(output).not.toContain('\x1b');
  }
  expect((await box.run(['grep', '-r', 'purple-elephant', box.berthHome])).status).toBe(1);
});
