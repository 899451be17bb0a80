import { ADAPTERS, AGENT_NAMES } from '../agents/index.js';
import { ConfigFile } from '../config/file.js';
import { type Config, settingsFor } from '../config/parse.js';
import { Environments } from '../env/environments.js';
import { probeCallMode } from '../limits/call-mode.js';
import { acquireGroups, type Delegation } from '../limits/cgroup/delegate.js';
import { Jobs } from '../limits/job/jobs.js';
import type { Paths } from '../platform/paths.js';
import { usePortableMarks } from '../platform/portable.js';
import { macos, windows } from '../platform/systems.js';
import { Monitor } from '../sessions/monitor.js';
import { Registry } from '../sessions/registry.js';
import { shortHash } from '../text/hash.js';
import type { Context } from './service.js';

/** Finds out what this machine offers, and builds the capabilities on it. */
export async function createContext(paths: Paths): Promise<{ context: Context; protection: string; reason: string }> {
  const file = new ConfigFile(paths.config, AGENT_NAMES);
  let totalMemory = 0;
  // The monitor runs many times a second, so it takes the value from the config's last use.
  const config = (): Config => {
    const current = file.read();
    totalMemory = settingsFor(current).limits.total_memory;
    return current;
  };
  const unit = paths.moved ? `berth-${shortHash(paths.root)}.scope` : 'berth.scope';
  const { cgroup, marks } = settingsFor(config()).supervisor;
  if (marks === 'portable') usePortableMarks();
  const jobs = windows && new Jobs(windows);
  const { groups, reason }: Delegation =
    windows || macos
      ? { reason: windows ? 'Windows has Job Objects' : 'macOS has no cgroups' }
      : await acquireGroups(marks === 'portable' ? 'off' : cgroup, unit);
  const registry = new Registry({
    state: paths.state,
    profiles: ADAPTERS,
    groups,
    jobs,
    // Git Bash, which runs the wrapper there, restores signals itself.
    mode: windows ? { name: 'sh', helper: '' } : await probeCallMode(!!groups),
  });
  const monitor = new Monitor(registry, () => totalMemory);
  const context = { paths, config, registry, monitor, environments: new Environments({ stateDir: paths.state }) };
  return { context, protection: groups ? 'cgroup' : jobs ? 'job' : 'watchdog', reason };
}
