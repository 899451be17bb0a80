import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Finding } from '../agents/finding.js';
import { AGENT_NAMES } from '../agents/index.js';
import { ConfigFile } from '../base/config/file.js';
import { formatMemoryLimit } from '../base/config/memory-limit.js';
import { type Config, settingsFor } from '../base/config/parse.js';
import type { Settings } from '../base/config/sections.js';
import { readLog } from '../base/log/events.js';
import { bestEffort, errorCode, UNREACHABLE } from '../system/errors.js';
import { berthPaths, currentDirectory, workspaceOf } from '../system/paths.js';
import { plural, shellQuote } from '../system/printable.js';

const DAY_MS = 24 * 3600_000;

function readConfig(): Config {
  return new ConfigFile(berthPaths().config, AGENT_NAMES).read();
}

/** What the config gives any agent in the current workspace. */
export function settingsHere(config: Config = readConfig()): Settings {
  return settingsFor(config, undefined, workspaceOf(currentDirectory()));
}

export function checkConfig(): Finding[] {
  const check = 'config';
  const path = berthPaths().config;
  const config = readConfig();
  if (config.problems.length > 0) {
    const message = config.broken
      ? `${path} can't be used`
      : `${path} has ${plural(config.problems.length, 'mistake')}`;
    const remedy = 'Correct the file. The next session reads it again.';
    return [{ check, level: 'problem', message, items: config.problems, paths: [path], remedy }];
  }
  const { limits } = settingsHere(config);
  const caps = `memory of a call ${formatMemoryLimit(limits.call_memory)}, of a tree ${formatMemoryLimit(limits.tree_memory)}`;
  return [{ check, level: 'ok', message: `${existsSync(path) ? path : 'the defaults'}: ${caps}` }];
}

/** A supervisor outlives a full disk, so that it answers proves nothing about its records. */
export function checkState(): Finding[] {
  const check = 'state';
  const { state } = berthPaths();
  if (!existsSync(state)) return [];
  const trial = join(state, `doctor.${process.pid}.tmp`);
  try {
    writeFileSync(trial, 'trial', { mode: 0o600 });
  } catch (error) {
    const message = `nothing can be written in ${state} (${errorCode(error)}), so calls get no caps and a crash loses sessions`;
    const full = ['ENOSPC', 'EDQUOT'].includes(errorCode(error) ?? '');
    const remedy = full
      ? 'Free some space on that disk.'
      : `Run \`chmod u+rwx ${shellQuote(state)}\`, outside any sandbox.`;
    return [{ check, level: 'problem', message, paths: [state], remedy }];
  } finally {
    bestEffort(UNREACHABLE, () => rmSync(trial));
  }
  const aside = join(state, 'set-aside');
  const count = bestEffort(UNREACHABLE, () => readdirSync(aside).length) ?? 0;
  if (count === 0) return [];
  const message = `${plural(count, 'record')} could not be read and went to ${aside}. Berth leaves such a session's processes alone`;
  return [{ check, level: 'note', message, paths: [aside], remedy: 'See `berth log`, then delete that directory.' }];
}

export function checkLog(): Finding[] {
  const recent = readLog(berthPaths().state, 'events').filter(
    ({ event, time }) => event === 'problem' && Date.now() - Date.parse(time) < DAY_MS,
  );
  const items = [...new Set(recent.map(({ message }) => message).reverse())];
  if (items.length === 0) return [];
  const message = `${plural(items.length, 'warning')} in the last day`;
  return [{ check: 'log', level: 'note', message, items, remedy: 'See `berth log --no-calls`.' }];
}
