import { expect, test, vi } from 'vitest';
import { MISSING, onSwallowedFault } from '../../src/system/errors.js';

test("a fault that another system's bundle swallows is heard of, and an expected error is not", async () => {
  const heard = [];
  onSwallowedFault((error) => heard.push(error));
  vi.resetModules();
  const { bestEffort } = await import('../../src/system/errors.js');
  const errors = [new TypeError('a bug'), Object.assign(new Error('gone'), { code: 'ENOENT' })];
  for (const error of errors)
    bestEffort(MISSING, () => {
      throw error;
    });
  expect(heard).toEqual([errors[0]]);
});
