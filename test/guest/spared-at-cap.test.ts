import { expect, test } from 'vitest';
import { playInGuest } from '../support/limits.js';

test('a key agent lives although the call that started it hits its memory cap at once', async (context) => {
  const script = `export AWAIT_SECONDS=120 BERTH_HOME=$HOME/berth; mkdir -p $BERTH_HOME; . loads/helpers.sh
    await berth ps >/dev/null; /job/loads/spared-at-cap.sh`;
  const output = await playInGuest(context, script, { as: 'login' });
  expect(output.spared).toContain('status 137\nkeys lives\ncompanion is gone\n');
});
