import { test } from 'vitest';
import { checkCgroupScenarios } from './cgroup-scenarios.js';

test('from a login session on trixie, the kernel enforces the caps and owns the processes', (context) =>
  checkCgroupScenarios(context, { as: 'login', suite: 'trixie' }));
