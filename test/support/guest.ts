import { existsSync, mkdtempSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { AGENT_BIN } from './agents.js';
import { Box, CHECKOUT, LAB, need, type Outcome, PACKAGE, which } from './box.js';

export interface GuestOptions {
  /** `login` is a logind session, as over ssh; `desktop` is under the user's manager, as in a desktop terminal. */
  as?: 'login' | 'desktop' | 'root';
  /** `containers` is trixie with dockerd, Compose and podman, and `workloads` is trixie with SQLite and Redis. */
  suite?: 'trixie' | 'bookworm' | 'containers' | 'workloads';
  /** Adds an empty ext4 file system of this size, which loads/machine.sh mounts. */
  diskGiB?: number;
  /** Text files to write in /job, by name. Each is executable. */
  files?: Record<string, string>;
  /** Files and folders of this machine to copy into /job, by their name there. */
  copy?: Record<string, string>;
  /** Puts `claude` on PATH, and mock-model.mjs in /job. */
  claude?: boolean;
  memoryMiB?: number;
  /** One by default: emulated CPUs spin on each other when the host is busy. */
  cpus?: number;
  /** `max` has the newer instructions that an agent's binary may need, and is slower. */
  cpu?: 'qemu64' | 'max';
  /** The guest's clock counts instructions, so that timings do not depend on this machine's load. Trixie only. */
  icount?: boolean;
  timeoutSeconds?: number;
}

/** Polling as often as on a real machine would take half of the emulated CPU from what is awaited. */
const PRELUDE = 'export PATH=/job/bin:$PATH LANG=C.UTF-8 BERTH_PACKAGE=/job/package AWAIT_PAUSE=0.3\n';

/** The package as npm installs it: its files, and koffi with the native part wherever npm has put it. */
function packageParts(): Record<string, string> {
  const parts = ['package.json', 'dist', 'shell', 'integrations', 'node_modules/koffi', 'node_modules/@koromix'];
  return Object.fromEntries(
    parts.filter((part) => existsSync(join(PACKAGE, part))).map((part) => [`package/${part}`, join(PACKAGE, part)]),
  );
}

function claudeParts(): Record<string, string> {
  const mocks = ['mock-model.mjs', 'mock-dialects.mjs'].map((name) => [name, join(CHECKOUT, 'test/support', name)]);
  return { 'bin/claude': realpathSync(join(AGENT_BIN, 'claude')), ...Object.fromEntries(mocks) };
}

/**
 * Boots a guest with systemd and cgroup v2 and runs a bash script there, in /job, with `berth` on PATH.
 * Both of the script's streams come back in `stdout`; `stderr` holds the guest's console if it failed to report.
 */
export async function runInGuest(
  context: Parameters<typeof need>[0],
  script: string,
  options: GuestOptions = {},
): Promise<Outcome> {
  const { as = 'login', suite = 'trixie', files = {}, copy = {}, claude = false } = options;
  const guest = join(LAB, `guest-${suite}`);
  need(
    context,
    which('qemu-system-x86_64') && existsSync(join(guest, 'root.img')),
    `the ${suite} guest (run .ci/install)`,
  );
  if (claude) need(context, existsSync(join(AGENT_BIN, 'claude')), 'Claude Code (run .ci/install)');

  const box = new Box();
  const job = mkdtempSync(join(box.root, 'job'));
  const written = { ...files, 'bin/berth': '#!/bin/sh\nexec node /job/package/dist/berth.cjs "$@"\n' };
  for (const [name, text] of Object.entries(written)) box.write(join(job, name), text, 0o755);
  for (const [name, source] of Object.entries({ ...packageParts(), ...(claude ? claudeParts() : {}), ...copy })) {
    await box.run(['mkdir', '-p', dirname(join(job, name))]);
    const { status, stderr } = await box.run(['cp', '-RL', source, join(job, name)]);
    if (status !== 0) throw new Error(stderr);
  }
  const argv = [join(CHECKOUT, 'lab/run-in-guest.sh'), guest, as, box.write('script.sh', PRELUDE + script), `${job}/.`];
  const disk = options.diskGiB ? join(box.root, 'disk.img') : '';
  if (disk)
    await box.run(['/usr/sbin/mke2fs', '-qt', 'ext4', '-m0', '-O', '^has_journal', disk, `${options.diskGiB}G`]);
  const env = {
    GUEST_DISK: disk,
    GUEST_MEM: `${options.memoryMiB ?? (claude ? 2048 : 1024)}`,
    GUEST_CPU: options.cpu ?? (claude ? 'max' : 'qemu64'),
    GUEST_CPUS: `${options.cpus ?? 1}`,
    GUEST_ICOUNT: options.icount ? '1' : '',
    GUEST_TIMEOUT: `${options.timeoutSeconds ?? 1400}`,
  };
  const outcome = await box.run(argv, { env });
  await box.run(['rm', '-rf', job, disk]);
  return outcome;
}
