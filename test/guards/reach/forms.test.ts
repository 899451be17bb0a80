import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { which } from '../../support/box.js';
import { openScene, TOOLS } from './scene.js';

const FORMS = fileURLToPath(new URL('forms.sh', import.meta.url));

const GUARDED = `pkill alpha
pkill -9 -f 'alpha 602'
pkill -ef 'beta|Gamma' -hup
pkill --signal=SIGUSR1 --ful --count -- '^./alpha 60'
pkill -ix --signal 2 gamma
pkill -c nothing
pkill -n -P $$
pkill -o -u "$(id -u)" alpha
pkill a-very-long-program-name
killall alpha
killall -v -9 beta alpha
killall -qs HUP nothing beta
killall alpha nothing alpha
killall -I gamma
killall -INT beta
killall --regexp --wait 'alp.a|bet'
killall -gv beta
killall -e ./a-very-long-program-name
killall -o 1h alpha
fuser -k shared
fuser -skw -TERM written
fuser --kill -15 -vu shared own
fuser -k -n tcp 1
fuser -k missing`.split('\n');

const AS_IS = `pkill -0 alpha
pkill -q 7 beta
pkill '('
pkill alpha beta
pkill --nonsense alpha
killall -s NONSENSE alpha
killall -u nobody-at-all alpha
fuser shared`.split('\n');

test("on the tree's own processes, each form gives what the real tool gives", async (context) => {
  const { box, sh, call, agent } = openScene(context, 'alpha', 'beta', 'Gamma', 'a-very-long-program-name');
  box.write('forms', `${[...GUARDED, ...AS_IS].join('\n')}\n`);
  for (const name of ['shared', 'written', 'own']) box.write(name, '');
  // Each real tool notes who ran it. Only a form that runs as it is has the script for its parent.
  for (const tool of TOOLS) {
    box.write(`../bin/${tool}`, `#!/bin/sh\ncat /proc/$PPID/comm >>callers\nexec ${which(tool)} "$@"\n`, 0o755);
  }
  const rowsOf = async (line: string) =>
    (await sh(line)).stdout
      .split('\n')
      .filter(Boolean)
      .map((row) => row.split('\t'));
  const real = await rowsOf(FORMS);
  const guarded = await rowsOf(agent(call(FORMS)));

  expect(real[1][2]).toBe('status 0; out: ; err: ; ends: alpha2=KILL');
  expect(guarded.map(([form, , result]) => [form, result])).toEqual(real.map(([form, , result]) => [form, result]));
  expect(guarded.map(([form, way]) => `${way}: ${form}`)).toEqual([
    ...GUARDED.map((form) => `guarded: ${form}`),
    ...AS_IS.map((form) => `as-is: ${form}`),
  ]);
});
