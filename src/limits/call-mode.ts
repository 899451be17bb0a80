import { execute } from '../platform/execute.js';
import { findProgram } from '../platform/programs.js';

/** How the call wrapper starts a command on this machine. */
export interface CallMode {
  /**
   * `perl` starts it directly in its cgroup. `sh` and `env` differ in who restores the signals that sh ignores in a
   * background command. With `wait` nobody can, so it runs in the foreground and gets only its group's signals.
   */
  name: 'perl' | 'sh' | 'env' | 'wait';
  helper: string;
}

// With a size of zero, a kernel that has clone3 answers EINVAL. One that lacks or filters it answers ENOSYS or EPERM.
const CLONE3_PROBE = 'length(pack "Q", 1) == 8 or exit 1; syscall 435, 0, 0; exit($! != 22)';

async function restoresInterrupt(prefix: string): Promise<boolean> {
  const script = `{ trap - INT; exec ${prefix} /bin/sh -c 'kill -INT $$; exit 1'; } & wait $!`;
  return (await execute(['/bin/sh', '-c', script])).status === 130;
}

export async function probeCallMode(grouped: boolean): Promise<CallMode> {
  const perl = findProgram('perl');
  const env = findProgram('env');
  if (grouped && perl && (await execute([perl, '-e', CLONE3_PROBE])).status === 0)
    return { name: 'perl', helper: perl };
  const [bySh, byEnv] = await Promise.all([
    restoresInterrupt(''),
    env && restoresInterrupt(`${env} --default-signal=INT`),
  ]);
  if (bySh) return { name: 'sh', helper: '' };
  if (byEnv && env) return { name: 'env', helper: env };
  return perl ? { name: 'perl', helper: perl } : { name: 'wait', helper: '' };
}
