import { test } from 'vitest';
import { checkCgroupScenarios } from './cgroup-scenarios.js';

test('from a desktop session on bookworm, the kernel enforces the caps and owns the processes', (context) =>
  checkCgroupScenarios(context, { as: 'desktop', suite: 'bookworm' }));
