import { expect, test } from 'vitest';
import { diffOf } from '../../src/setup/diff.js';

test.each([
  [undefined, 'a\n', ['--- /dev/null', '+++ f', '@@ -0,0 +1,1 @@', '+a']],
  ['a', undefined, ['--- f', '+++ /dev/null', '@@ -1,1 +0,0 @@', '-a']],
  ['1\r\n2\r\n3\r\n4', '1\r\n2\r\n3\r\nx', ['--- f', '+++ f', '@@ -2,3 +2,3 @@', ' 2', ' 3', '-4', '+x']],
])('the diff from %j to %j', (before, after, lines) => {
  expect(diffOf({ file: 'f', kind: 'settings', before, after })).toEqual(lines);
});
