// What a bug report needs. It is made only of fixed words and figures, since a finding's message may name the user's files.
import { availableParallelism, totalmem } from 'node:os';
import { readLog } from '../base/log/events.js';
import { ask } from '../base/protocol/connect.js';
import { formatSize } from '../base/text/units.js';
import { packagedHelper } from '../system/call-helper.js';
import { describeSystem } from '../system/description.js';
import { berthPaths } from '../system/paths.js';
import { VERSION } from '../version.js';
import type { Examination } from './examine.js';

const [MOST_FAULTS, MOST_FRAMES] = [10, 5];
/** The checks whose messages and items are Berth's own words throughout. */
const IMPERSONAL = ['self-test', 'switched-on'];

export interface BugReport {
  berth: string;
  node: string;
  system: string;
  hasHelper: boolean;
  protection: string | null;
  findings: { check: string; level: string; agent?: string; message?: string; items?: string[] }[];
  faults: string[];
}

/** Of each frame it keeps the function and the line in Berth's own bundle, without the folder. */
function recentFaults(): string[] {
  const faults = readLog(berthPaths().state, 'events').flatMap((entry) => {
    const fault = /^internal error while [\w ']+: \w+( [A-Z_]+\b)?/.exec(entry.message)?.[0];
    const stack = 'stack' in entry && Array.isArray(entry.stack) ? entry.stack : [];
    const frames = stack.flatMap(
      (frame) => /^at (?:([\w$.#]+) \()?.*[\\/]dist[\\/]([\w-]+\.cjs:\d+)/.exec(frame)?.slice(1).join(' ').trim() ?? [],
    );
    return fault ? [fault, ...frames.slice(0, MOST_FRAMES)].join(' < ') : [];
  });
  return [...new Set(faults)].slice(-MOST_FAULTS);
}

export async function makeBugReport({ findings }: Examination): Promise<BugReport> {
  const answers = findings.some(({ check, level }) => check === 'supervisor' && level === 'ok');
  const status = answers ? await ask('daemon.status', {}).catch(() => undefined) : undefined;
  return {
    berth: VERSION,
    node: `${process.version} ${process.arch}`,
    system: `${describeSystem()}, ${availableParallelism()} cores, ${formatSize(totalmem())}`,
    hasHelper: !!packagedHelper(),
    protection: status?.protection ?? null,
    findings: findings.map(({ check, level, agent, message, items }) => ({
      check,
      level,
      agent,
      ...(IMPERSONAL.includes(check) && { message, items }),
    })),
    faults: recentFaults(),
  };
}

export function describeBugReport(report: BugReport): string[] {
  const { berth, node, system, hasHelper, protection, findings, faults } = report;
  return [
    `Berth ${berth}, ${hasHelper ? 'with' : 'without'} its call helper`,
    `Node ${node}`,
    system,
    `Caps: ${protection ?? 'none, since no supervisor answers'}`,
    '',
    ...findings.flatMap(({ check, level, agent, message, items = [] }) => [
      `${level.padEnd(8)} ${check}${agent ? ` (${agent})` : ''}${message ? `: ${message}` : ''}`,
      ...items.map((item) => `           ${item}`),
    ]),
    ...(faults.length > 0 ? ['', ...faults] : []),
  ];
}
