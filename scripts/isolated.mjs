// Berth signals processes and edits settings, so tests and benchmarks never see the real home or environment.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

const checkout = fileURLToPath(new URL('..', import.meta.url));
const PASSED = /^(CI|BERTH_LAB|BERTH_TEST_\w+|SystemRoot|ComSpec|PATHEXT)$/i;

function namespaceFlags() {
  if (process.platform !== 'linux') return undefined;
  const user = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const flags = [...user, '--net', '--pid', '--ipc', '--fork', '--kill-child', '--mount-proc'];
  return spawnSync('unshare', [...flags, 'mount', '-t', 'tmpfs', 'none', '/mnt']).status === 0 ? flags : undefined;
}

/** Runs a command in the checkout and returns its exit status. */
export function runIsolated(argv) {
  const flags = namespaceFlags();
  // /var/tmp is on disk, as a user's home is.
  const scratch = realpathSync(
    mkdtempSync(`${flags ? '/var/tmp' : process.platform === 'win32' ? tmpdir() : '/tmp'}/bt-`),
  );
  const passed = Object.entries(process.env).filter(([name]) => PASSED.test(name));
  const env = {
    ...Object.fromEntries(passed),
    BERTH_TEST_ISOLATED: '1',
    NO_COLOR: '1',
    LANG: 'C.UTF-8',
    TERM: 'xterm-256color',
  };
  const options = { cwd: checkout, stdio: 'inherit' };
  try {
    if (flags) {
      const inside = ['sh', 'scripts/enter-namespace.sh', scratch, process.execPath, ...argv];
      const PATH = '/usr/sbin:/usr/bin:/sbin:/bin';
      return spawnSync('unshare', [...flags, ...inside], { ...options, env: { ...env, PATH } }).status ?? 1;
    }
    console.error('No pid namespace is available here: using an empty environment and a scratch home only.');
    const PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);
    const homes = {
      HOME: scratch,
      USERPROFILE: scratch,
      TMPDIR: scratch,
      TEMP: scratch,
      BERTH_HOME: `${scratch}/berth`,
    };
    return spawnSync(argv[0], argv.slice(1), { ...options, env: { ...env, ...homes, PATH } }).status ?? 1;
  } finally {
    if (process.platform !== 'win32') spawnSync('chmod', ['-R', 'u+rwX', scratch]);
    rmSync(scratch, { recursive: true, force: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) process.exitCode = runIsolated(process.argv.slice(2));
