import { expect, test } from 'vitest';
import { openScene } from './scene.js';

test("an edit of reach.kill_by_name holds from a running session's next call", async (context) => {
  const { box, sh, call, agent } = openScene(context, 'outsider');
  box.config('[reach]\nkill_by_name = "strict"\n');
  const edit = `printf '[reach]\\nkill_by_name = "any"\\n' >${box.berthHome}/config.toml`;
  const pkill = call('pkill -x outsider 2>/dev/null; echo "pkill gave $?"');
  await sh(`./outsider 300 & ${agent(`{ ${pkill}; ${edit}; ${pkill}; } >output; true`)}`);
  expect(box.read('output')).toBe('pkill gave 1\npkill gave 0\n');
});
