import fc from 'fast-check';
import { expect, test } from 'vitest';
import { need, which } from '../../support/box.js';
import { environmentsAfter, inLookupOrder, repaired, SHELLS } from './shells.js';

const SEED = Number(process.env.BERTH_TEST_SEED ?? 5);
const RUNS = Number(process.env.BERTH_TEST_RUNS ?? 400);

const name = fc.constantFrom('A', 'B', 'C');
const piece = fc.oneof(
  fc.constantFrom('x', '/y', "'a b'", "'l1\nexport B=l2'", '"q\\"\\$"', "$'t\\tu'", '\\;', "''", '~', 'k=v', '\xe9'),
  name.chain((n) => fc.constantFrom(`$${n}`, `"$${n}"`, `\${${n}}`, `"\${${n}:-d}"`, `\${${n}:+:$${n}}`, `\${${n}-u}`)),
  fc.constantFrom('"$PATH"', '"$HOME"'),
);
const value = fc.array(piece, { minLength: 1, maxLength: 2 }).map((pieces) => pieces.join(''));
const assignment = fc.tuple(name, value).map(([n, v]) => `${n}=${v}`);
const directory = fc.constantFrom('/p', '/q', '/p:/q', '${B}/bin', '${HOME}/bin');
const simple = fc.oneof(
  { weight: 4, arbitrary: assignment.map((a) => `export ${a}`) },
  assignment,
  fc.tuple(fc.constantFrom('export ', ''), assignment, assignment).map(([verb, a, b]) => `${verb}${a} ${b}`),
  name.chain((n) => fc.constantFrom(`unset ${n}`, `export ${n}`, `export ${n}="\${${n}:-d}"`)),
  {
    weight: 4,
    arbitrary: directory.chain((d) =>
      fc.constantFrom(
        `export PATH="${d}:$PATH"`,
        `export PATH="$PATH:${d}"`,
        `PATH=${d}:\${PATH}:/z`,
        `export PATH="${d}\${PATH:+:$PATH}"`,
        `export PATH="\${PATH:+$PATH:}${d}"`,
      ),
    ),
  },
);
const line = fc.oneof(
  { weight: 14, arbitrary: simple },
  fc.tuple(simple, simple).map(([a, b]) => `${a}; ${b} # why`),
  fc.constantFrom('', "# it's a comment", 'export PATH=/fixed', 'export PATH=', 'export HOME=/h', 'export B=/b'),
  simple.chain((s) =>
    fc.constantFrom(
      `if [ -n "$C" ]; then\n${s}\nfi`,
      `[ -z "$B" ] &&\n${s}`,
      `f() {\n${s}\n}`,
      `: <<'END'\nexport A=quoted\nEND`,
      `case $A in\nx) ${s} ;;\n*)\nexport C=other\nesac`,
      `(\n${s}\n)`,
      'f',
      'export C="$(echo "$A")"',
      "eval 'export B=$A'",
    ),
  ),
);
// Hooks append the same few blocks over and over, in any order.
const file = fc
  .array(fc.array(line, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 3 })
  .chain((blocks) => fc.array(fc.constantFrom(...blocks), { minLength: 1, maxLength: 6 }))
  .map((blocks) => `${blocks.flat().join('\n')}\n`);
const files = fc.sample(file, { seed: SEED, numRuns: RUNS });

test.for(SHELLS)('repair keeps the environment that %s ends up with', (shell, context) => {
  need(context, which(shell), shell);
  const changed = files.map((text) => [text, repaired(text, shell)]).filter(([before, after]) => before !== after);
  expect(changed.length).toBeGreaterThan(RUNS / 2);
  const environments = environmentsAfter(shell, changed.flat()).map(inLookupOrder);
  changed.forEach(([before, after], index) => {
    expect(environments[2 * index + 1], `${before}--- became ---\n${after}`).toEqual(environments[2 * index]);
  });
});

test('a second repair changes nothing', () => {
  for (const text of fc.sample(file, { seed: SEED, numRuns: RUNS * 5 })) {
    const once = repaired(text);
    expect(repaired(once), text).toBe(once);
  }
});

test.each([
  ['plain exports', "export A='x'\nexport B=y\n"],
  ['a prepended PATH', 'export PATH="/x/bin:$PATH"\n'],
  ['an appended PATH', 'export PATH=$PATH:~/bin\n'],
  ['a PATH built from a variable', 'export ROOT="$HOME/r"\nexport PATH="$ROOT/bin:$PATH"\n'],
  ["Homebrew's lines", 'export HOMEBREW_PREFIX="/opt/h";\nexport PATH="/opt/h/bin:/opt/h/sbin${PATH+:$PATH}";\n'],
  ["ssh-agent's form", 'SSH_AGENT_PID=7; export SSH_AGENT_PID;\n'],
  ['a default', 'export LEVEL="${LEVEL:-info}"\n'],
  ['a comment', '# added by a plugin\nexport KEY=YWJj==\n'],
  ['Windows line ends', "export A='x'\r\n"],
  ['a value of several lines', "export A='1\n2'\n"],
])('%s repeated 500 times come down to one copy', (_, block) => {
  expect(repaired(block.repeat(500))).toBe(block);
});

test.each([
  ['a value that grows', 'export FLAGS="$FLAGS -x"\n'.repeat(3)],
  ['a line that is read later', 'export A=1\nexport B=$A\nexport A=2\n'],
  ['a line that a script may read', 'export A=1\n. ./script\nexport A=2\n'],
  ['a command', 'eval "$(tool env)"\n'.repeat(3)],
  ['the line that exports', 'export A=1\nA=2\n'],
  ['duplicates in a PATH that is copied', `${'export PATH=/x:$PATH\n'.repeat(2)}export SAVED=$PATH\n`],
  ['what follows a name reference', 'declare -n R=A\nexport A=1\nexport B=$R\nexport A=2\n'],
  ["a read through zsh's tied array", 'export PATH=/a\nexport B=$path\nexport PATH=/b\n'],
])('%s is kept', (_, text) => {
  expect(repaired(text)).toBe(text);
});
