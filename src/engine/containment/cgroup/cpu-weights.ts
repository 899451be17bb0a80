import { join } from 'node:path';
import { readText } from '../../../system/files.js';
import { put } from './files.js';
import type { Groups } from './groups.js';

/** Agents, kept processes and brokers have the usual 100. */
const CALLS_WEIGHT = 10;

/**
 * Puts the calls behind all else in Berth's subtree, and gives each tree an equal part of their share. Berth never asks
 * for the `cpu` controller, since that would turn it on for the user's other programs too. So this works only where it
 * is on already, and it is used only while calls are busy, because the parent can't turn it off meanwhile.
 */
export class CpuWeights {
  /** Absent at first, since an earlier supervisor may have left them on. */
  #areOn: boolean | undefined;

  constructor(private readonly groups: Groups) {}

  set(on: boolean): void {
    const { root, work } = this.groups;
    if (on === this.#areOn) return;
    this.#areOn = on;
    if (!/\bcpu\b/.test(readText(join(root, 'cgroup.controllers')) ?? '')) return;
    for (const group of on ? [root, work] : [work, root]) put(group, 'cgroup.subtree_control', on ? '+cpu' : '-cpu');
    if (on) put(work, 'cpu.weight', CALLS_WEIGHT);
  }
}
