import { expect, test } from 'vitest';
import { runInGuest } from '../support/guest.js';

test('the self-test passes in the background at both levels', async (context) => {
  const script = String.raw`
    for level in auto off; do
      export BERTH_HOME=$HOME/$level
      mkdir $BERTH_HOME; printf '[supervisor]\ncgroup = "%s"\n' $level >$BERTH_HOME/config.toml
      until berth run --no-env true && berth daemon status | grep -o 'caps: [a-z]*'; do :; done
      for _ in $(seq 300); do grep -hos '"failures":.*]' $BERTH_HOME/*/self-test.json && break; sleep 0.5; done
      berth daemon stop >/dev/null
    done`;
  const { stdout } = await runInGuest(context, script, { as: 'desktop' });
  expect(stdout).toMatch(/caps: cgroup\n"failures":\[\]\n.*caps: watchdog\n"failures":\[\]\n/s);
});
