import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, render } from '../../../src/base/envfile/parse.js';
import { repaired } from './shells.js';

const SEED = Number(process.env.BERTH_TEST_SEED ?? 5);
const RUNS = Number(process.env.BERTH_TEST_RUNS ?? 400);
const PIECES = [
  ...[
    'export ',
    'A=',
    'PATH=',
    'unset ',
    '$PATH',
    '${A:-',
    '$(',
    '$((',
    "$'",
    'x',
    ':',
    '~',
    '=',
    ' ',
    ' ',
    '\n',
    '\n',
  ],
  ...[
    "'",
    '"',
    '`',
    '\\',
    '(',
    ')',
    '{ ',
    '}',
    ';',
    ';;',
    '&&',
    '|',
    '&',
    '#',
    '<<E\n',
    'E\n',
    '>',
    '<(',
    '[[ ',
    ' ]]',
  ],
  ...['if ', 'then ', 'else ', 'fi', 'for ', 'do ', 'done', 'case ', ' in ', 'esac', 'function ', 'exit', '\r', '\0'],
];
const sorted = (text: string) => [...text].sort().join('');
const bashAccepts = (script: string) => spawnSync('bash', ['--norc', '-n'], { input: script }).status === 0;

test('any text is split without loss, and its repair is final', () => {
  const shellish = fc.array(fc.constantFrom(...PIECES), { maxLength: 40, size: 'max' }).map((all) => all.join(''));
  const bytes = fc.uint8Array({ maxLength: 60 }).map((array) => Buffer.from(array).toString('latin1'));
  const holds = fc.property(fc.oneof(shellish, shellish, bytes), fc.constantFrom('bash', 'zsh'), (text, dialect) => {
    const { statements, rejected, damage } = parse(text, dialect);
    expect(sorted(render(statements) + rejected)).toBe(sorted(text));
    expect(damage.length > 0).toBe(rejected !== '');
    const once = repaired(text, dialect);
    expect(repaired(once, dialect)).toBe(once);
  });
  fc.assert(holds, { seed: SEED, numRuns: RUNS * 20 });
});

test.each([
  'if [ -f x ]; then . ./x; elif true; then :; else :; fi',
  'for f in a b; do export "N_$f=1"; done >/dev/null 2>&1',
  'for ((i = 0; i < 2; i++)); do :; done',
  'while read -r line; do export "$line"; done < <(cat .env)',
  'case ":$PATH:" in *:/x:*) ;; (a|b) : ;& *) PATH=/x:$PATH ;; esac',
  'export A=$(case x in x) echo ")" ;; esac)',
  'export A="$(cat <<EOF\nit\'s\nEOF\n)"',
  'cat <<-"E" <<F\n\t\'\n\tE\n"\nF',
  'function f { :; }; g() ( : ); function h() {\n:\n}',
  'declare -ax LIST=([0]="a b" [1]=\')\')',
  'LIST+=(a\nb)',
  '[[ $A =~ ^(a|b)$ && -n x ]] || (( N += (1 << 2) ))',
  "export A=${B//\\}/x} C=$((1 + (2))) D=`echo \\`:\\`` E=$$ F=$'\\'' # it's",
  'export A=a#b \\\n  B=c',
  '! true | cat &>/dev/null & time { :; }',
  '[ -n "$A" ] || exit 0',
  'exec 3>&- 4<>f; echo fi done }',
])('%j is one valid statement', (source) => {
  expect(bashAccepts(source)).toBe(true);
  const { statements, damage } = parse(`${source}\nexport Z=1\n`);
  expect(damage).toEqual([]);
  expect(statements.map(({ text }) => text)).toEqual([`${source}\n`, 'export Z=1\n']);
});

test.each([
  "export N=it's\n",
  'export N="open\n',
  'export N=$(tool\n',
  'export N=`tool\n',
  'export N=C:\\Program Files (x86)\\tool\n',
  'if true; then\n  export N=1\n',
  'fi\n',
  "export N='1\ntouch X\n",
  'f() {\n  touch X\n',
  'true && ;\n',
])('%j is set aside, and the exports around it stay', (broken) => {
  const text = `export A=1\n${broken}export Z=2\n`;
  expect(bashAccepts(text)).toBe(false);
  const { statements, damage, rejected } = parse(text);
  expect({ kept: render(statements), rejected }).toEqual({ kept: 'export A=1\nexport Z=2\n', rejected: broken });
  expect(damage.map(({ line }) => line)).toEqual([2]);
});

test.each(['exit 0\n', 'e\0x\0p\0\n', 'cat <<E\ntext\n', 'export N=x\\\n', 'true &&\n'])(
  '%j would swallow or stop the command, so it is set aside',
  (broken) => {
    expect(parse(`export A=1\n${broken}`).rejected).toBe(broken);
  },
);

test("zsh's own syntax is damage only for bash", () => {
  const text = 'for f (a b) export N=$f\nexport A=1\n';
  expect(repaired(text, 'zsh')).toBe(text);
  expect(repaired(text, 'bash')).toBe('export A=1\n');
});

test('text that is nested too deeply to judge is kept', () => {
  const text = `export A=${'$('.repeat(50_000)}:${')'.repeat(50_000)}\n`;
  expect(repaired(text)).toBe(text);
});

// Quadratic work on any of these would take hours, so the runner's own time limit is the check.
test.each([
  ['distinct values', (n: number) => `export V${n % 1000}='${n}'\n`, 1000],
  ['distinct directories', (n: number) => `export PATH="/${n % 1000}:$PATH"\n`, 1000],
  ['conditions that never end', () => 'if true; then\n', 0],
  ['stray keywords', () => 'fi\n', 0],
  ['one line', () => 'export A=1 B=2; ', 0],
])('1 MB of %s is repaired', (_, lineOf, remaining) => {
  let text = '';
  for (let n = 0; text.length < 2 ** 20; n++) text += lineOf(n);
  expect(repaired(text).split('\n').length - 1).toBe(remaining);
});
