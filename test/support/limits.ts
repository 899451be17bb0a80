import { join } from 'node:path';
import { expect } from 'vitest';
import { CHECKOUT } from './box.js';
import { type GuestOptions, runInGuest } from './guest.js';

export const LOADS = join(CHECKOUT, 'test/support/loads');

const FAILED = String.raw`status [1-9]\d*\n`;
const explained = (text: string, flag: string) =>
  String.raw`\nberth: ${text} \(peak \d+( MiB)?\)\. The user can raise it with [^\n]*${flag}[^\n]*\n`;
const matches = (pattern: string) => (output: string) => expect(output).toMatch(new RegExp(pattern));
const NEXT = 'next\nstatus 0\n';

/** What each scenario of loads/limits.sh must print. */
export const LIMIT_SCENARIOS: Record<string, (output: string) => void> = {
  memory: matches(
    `unfinished[^]*${explained("this command was stopped at the call's memory limit of 100 MiB", '--call-memory')}${FAILED}sibling lives\ncompanion is gone\n${NEXT}`,
  ),
  whole: matches('^(status 1(37|43)\n){3}the only copy\n$'),
  storm: matches(
    `${explained("this command ran into the call's task limit of 30 processes and threads", '--call-tasks')}${FAILED}sibling lives\n${NEXT}`,
  ),
  threads: matches(
    explained("this command ran into the call's task limit of 32 processes and threads", '--call-tasks'),
  ),
  background: matches(
    `next\n${explained("a background process of an earlier command.* the call's memory limit of 100 MiB", '--call-memory')}status 0\nagain\nstatus 0\n`,
  ),
  ceiling(output) {
    const line = explained("this command was stopped at the tree's memory limit of 220 MiB", '--tree-memory');
    matches(`${line}${FAILED}first lives\nsecond lives\n[^]*first lives\nsecond is gone\n`)(output);
    expect(output).toContain('--tree-memory and --tree-tasks are ignored');
  },
  tree_tasks: matches(
    `${explained("this command ran into the tree's task limit of 60 processes and threads", '--tree-tasks')}${FAILED}[^]*sibling lives\n`,
  ),
  total: matches(
    `${explained('this command was stopped at the memory limit of 200 MiB for all trees together', 'total_memory')}${FAILED}holder lives\n`,
  ),
  unwrapped: matches(
    `next\n${explained("a helper of the agent.* the tree's memory limit of 80 MiB", '--tree-memory')}status 0\nberth: stopped a helper of the agent`,
  ),
  live(output) {
    const memory = explained(
      "this command was stopped at the call's memory limit of 50 MiB",
      'berth limit --call-memory',
    );
    const tasks = explained("this command ran into the call's task limit of 30 processes and threads", '--call-tasks');
    matches(`^status 0\n[^]*${memory}[^]*${tasks}[^]*${memory}${FAILED}status 0\nserver lives\nraised lives\n`)(output);
  },
  script: matches(
    "stopped the command .*tree's memory limit of 100 MiB[^]*the child failed\n[^]*tree's memory limit of 100 MiB",
  ),
  deadline: matches('time limit of 5s[^]*status 124\njob is gone\n'),
  shared_pages: matches('^status 0\nfamily lives\n'),
  large_agents: matches('^status 0\nnested lives\n'),
  kept: matches('free lives\n'),
  account(output) {
    const call = JSON.parse(output).find(({ event }) => event === 'call');
    expect(call.status).toBe(7);
    expect(call.peakMemory).toBeGreaterThan(40 * 2 ** 20);
    expect(call.peakTasks).toBeGreaterThanOrEqual(5);
    expect(call.durationMs).toBeGreaterThan(80);
    expect(call.cpuMs).toBeGreaterThan(0);
  },
};

/** Splits a script's output at its `## name` lines. */
export function sections(output: string): Record<string, string> {
  const parts = output
    .replaceAll('\r', '')
    .split(/^## (\S+)\n/m)
    .slice(1);
  return Object.fromEntries(parts.flatMap((name, index) => (index % 2 ? [] : [[name, parts[index + 1]]])));
}

/** Runs a script with the loads in /job/loads, and gives its sections. All of the output shows if the test fails. */
export async function playInGuest(context, script: string, options: GuestOptions): Promise<Record<string, string>> {
  // Through a pipe, since on the guest's terminal Berth would add progress lines.
  const { stdout, stderr } = await runInGuest(context, `{\n${script}\n} 2>&1 | cat`, {
    ...options,
    copy: { ...options.copy, loads: LOADS },
  });
  context.onTestFailed(() => console.error(stdout, stderr));
  return sections(stdout);
}
