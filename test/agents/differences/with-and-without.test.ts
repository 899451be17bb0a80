import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LAB, need, which } from '../../support/box.js';
import { SUBJECTS } from '../subjects.js';
import { compare } from './compare.js';
import { ENDINGS } from './endings.js';
import { INHERITANCE, LATER_CALLS } from './inheritance.js';
import { observe, type Way } from './observe.js';
import { appliesTo } from './probe.js';
import { TOOLS } from './tools.js';

const SCENARIO = [...INHERITANCE, ...TOOLS, ...LATER_CALLS, ...ENDINGS];

test.for(SUBJECTS)('$title works with Berth as it does without', async (subject, context) => {
  for (const program of ['fnm', 'make', 'pytest-3', 'redis-server']) need(context, which(program), program);
  need(context, existsSync(join(LAB, 'npm-tools')), 'vite, pm2 and an MCP server (run .ci/install)');
  const probes = SCENARIO.filter((probe) => appliesTo(probe, subject));
  const ways: Way[] = ['run', 'setup'];
  // Only Claude Code's setup is meant to be whole without the launcher.
  if (subject.name === 'claude') ways.push('direct');

  const [plain, ...others] = await Promise.all(
    ['plain' as const, ...ways].map((way) => observe(context, subject, way, probes)),
  );

  for (const { name, shows } of probes) {
    const seen = ['result', 'meanwhile', 'afterwards'].map((moment) => plain.get(`${moment}: ${name}`) ?? '');
    expect.soft(seen.join('\n'), `${name}, without Berth`).toMatch(shows);
  }
  expect(plain.get('agent: status')).toBe('0');
  for (const [index, way] of ways.entries()) {
    expect.soft(others[index].get('call: variable BERTH_SESSION'), `Berth was on, by ${way}`).toBeTruthy();
    expect
      .soft(compare(plain, others[index], subject, way), `by ${way}`)
      .toEqual({ unexpected: [], curedButStillListed: [] });
  }
});
