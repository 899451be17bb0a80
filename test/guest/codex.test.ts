import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT, LAB, need } from '../support/box.js';
import { runInGuest } from '../support/guest.js';
import { OFFLINE } from '../support/mock-configs.js';

const VENDOR = join(LAB, 'agents/node_modules/@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl');

test("the kernel caps a call in Codex's sandbox, from outside it", async (context) => {
  need(context, existsSync(VENDOR), 'Codex (run .ci/install)');
  const config = OFFLINE.codex('http://127.0.0.1:8099').files['.codex/config.toml'];
  // Codex waits 30 s at most for a command, so the cap is low and the load is one that an emulator runs quickly.
  const runaway = 'dd if=/dev/zero of=/dev/null bs=300M count=1';
  const steps = ['cat /proc/self/cgroup; touch ~/outside', runaway, 'echo carried on'];
  const script = `mkdir ~/.codex ~/project && cp config.toml ~/.codex && cd ~/project || exit
node /job/mock-model.mjs 8099 /job/steps.json /job/results >/job/ready &
until [ -s /job/ready ]; do sleep 0.2; done
# The first supervisor starts slowly under emulation.
for _ in 1 2 3 4 5; do berth run true 2>/job/said && [ ! -s /job/said ] && break; done
MOCK_KEY=dummy berth run --call-memory 40M /job/codex/bin/codex exec --skip-git-repo-check -s workspace-write RUN:go >/job/said 2>&1
echo "status=$?"; cat /job/results; grep ^berth: /job/said; kill %1`;
  const { stdout, stderr } = await runInGuest(context, script, {
    memoryMiB: 2048,
    files: { 'config.toml': config, 'steps.json': JSON.stringify({ go: steps }) },
    copy: {
      ...Object.fromEntries(
        ['codex-package.json', 'bin/codex', 'codex-resources/bwrap'].map((name) => [
          `codex/${name}`,
          join(VENDOR, name),
        ]),
      ),
      ...Object.fromEntries(
        ['mock-model.mjs', 'mock-dialects.mjs'].map((name) => [name, join(CHECKOUT, 'test/support', name)]),
      ),
    },
  });
  expect(stdout, stderr).toMatch(
    /status=0\n.*\/call-\d+.*Read-only file system.*\n.*the call's memory limit of 40 MiB.*\n.*carried on/,
  );
});
