import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { BERTH, Box, NODE, PACKAGE } from './box.mjs';

const FAULTY_NODE = [NODE, '--require', fileURLToPath(new URL('faults.cjs', import.meta.url))];

test('an oversized env file is brought under budget', async (t) => {
  const box = new Box(t);
  const file = box.write('env.sh', "export A='x'\nexport B='y'\n".repeat(500));
  assert.equal((await box.berth('envfile', 'repair', file)).status, 0);
  assert.equal((await box.berth('envfile', 'set', '--file', file, 'C=z')).status, 0);
  assert.deepEqual(box.read(file).match(/export.*/g), ["export A='x'", "export B='y'", "export C='z'"]);
});

test('EEXIST on a read-only directory is success, and clears the attribute', async (t) => {
  const box = new Box(t);
  const { state } = await box.json('daemon', 'status');
  const directory = join(state, 'kept');
  box.write(join(directory, 'earlier.log'), 'text');
  const keep = [...FAULTY_NODE, BERTH, 'keep', '--json', '--', NODE, '-e', '0'];
  const { stdout } = await box.start(keep, { env: { FAULT_READ_ONLY: directory } }).done;
  assert.ok(JSON.parse(stdout).output.startsWith(directory));
  assert.equal(box.read('faults.log'), `cleared ${directory}\n`);
});

test("Claude Code's read-only session directory is repaired each time, and keeps its files", async (t) => {
  const box = new Box(t);
  const directory = box.path('home/.claude/session-env/c0ffee');
  const file = box.write(join(directory, 'sessionstart-hook-0.sh'), "export A='x'\n");
  const hook = [...FAULTY_NODE, join(PACKAGE, 'integrations/claude/berth-hook.cjs'), 'call'];
  const input = JSON.stringify({ hook_event_name: 'PreToolUse', session_id: 'c0ffee' });
  const env = { CLAUDE_CODE_SESSION_ID: 'c0ffee', FAULT_READ_ONLY: directory };
  for (const _ of [1, 2]) assert.equal((await box.start(hook, { input, env }).done).status, 0);
  assert.equal(box.read('faults.log'), `cleared ${directory}\n`.repeat(2));
  assert.equal(box.read(file), "export A='x'\n");
});

test('a rename waits for a scanner, but not for ever', async (t) => {
  const box = new Box(t);
  const settings = box.write('home/.claude/settings.json', '{}');
  const setup = (faults) => box.start([...FAULTY_NODE, BERTH, 'setup', 'claude'], { env: { FAULT_RENAMES: faults } });
  assert.equal((await setup('EPERM '.repeat(100)).done).status, 1);
  assert.equal(box.read(settings), '{}');
  box.write('faults.log', '');
  assert.equal((await setup('EPERM EBUSY EPERM').done).status, 0);
  assert.equal(box.read('faults.log'), 'EPERM\nEBUSY\nEPERM\n');
  assert.ok(JSON.parse(box.read(settings)).hooks);
});
