import { spawn } from 'node:child_process';
import { bestEffort } from './errors.js';
import { systemPath } from './host.js';
import { processes } from './processes.js';

/** The name that Berth's own small helpers run under. They exit by themselves, and are no session's leftovers. */
export const HELPER_NAME = 'berth-helper';

export const SUPERVISOR_TITLE = 'berth-supervisor';

/** Whether these are the arguments of such a helper. The name counts only where Berth puts it, since anyone may type it. */
export function isOwnHelper(argv: readonly string[]): boolean {
  const position = argv.indexOf(HELPER_NAME);
  if (position <= 0) return position === 0;
  const isShellScript = position === 3 && argv[0] === '/bin/sh' && argv[1] === '-c';
  const isOwnProgram = (word: string): boolean =>
    /[\\/]dist[\\/](supervisor|relay|replace|join-late|self-test)\.cjs$/.test(word);
  return isShellScript || argv.slice(0, position).some(isOwnProgram);
}

const HOLD = `while grep -qs 'populated 1' "$agents/cgroup.events" "$kept/cgroup.events"; do sleep 5; done`;
const SCRIPT = `IFS= read -r agents && IFS= read -r kept || exit\n${HOLD}`;

export interface Anchor {
  /** Stays for as long as these cgroups hold a process. With none, it exits. */
  hold(groups: readonly string[]): void;
}

/**
 * Moving an agent out of an ssh or tty login can leave that login empty. systemd then stops the user manager at logout,
 * and with it a `nohup` session that would have lived. This one process stays behind, so it must start before the move.
 */
export function startAnchor(): Anchor | undefined {
  if (!isInLogin(process.pid)) return undefined;
  const options = { cwd: '/', env: { PATH: systemPath }, detached: true };
  const child = bestEffort(['EAGAIN', 'ENOMEM'], () =>
    spawn('/bin/sh', ['-c', SCRIPT, HELPER_NAME], { ...options, stdio: ['pipe', 'ignore', 'ignore'] }),
  );
  child?.on('error', () => {}).unref();
  child?.stdin?.on('error', () => {});
  return { hold: (groups): void => void child?.stdin?.end(groups.map((group) => `${group}\n`).join('')) };
}

/** Whether a process is in the cgroup of an ssh or tty login, and so needs an anchor before it is moved. */
export function isInLogin(pid: number): boolean {
  return /\/user-\d+\.slice\/session-[^/]+\.scope$/.test(processes.cgroup(pid) ?? '');
}

/** The command with which a launcher leaves an anchor behind. The cgroups are made during its first pause. */
export function anchorCommand(groups: readonly string[]): string[] {
  const script = `agents=$1 kept=$2 PATH=${systemPath}; cd /; { sleep 10; ${HOLD}; } >/dev/null &`;
  return ['/bin/sh', '-c', script, HELPER_NAME, ...groups];
}
