import type { Settings } from '../base/config/sections.js';
import type { ProcessSource } from '../system/source.js';

/**
 * Whether a caller is in a sandbox that the supervisor is not in. Landlock shows only as no_new_privs, which says
 * nothing if the supervisor has it too, or if Berth's own strict reach has set it.
 */
export function isConfined(source: ProcessSource, pid: number, { reach }: Settings): boolean {
  const hasFlag = (one: number): boolean => source.diagnostics?.hasNoNewPrivileges(one) === true;
  const mayBeLandlock = hasFlag(pid) && !hasFlag(process.pid) && reach.kill_by_name !== 'strict';
  return mayBeLandlock || source.isSandboxed(pid, process.pid);
}
