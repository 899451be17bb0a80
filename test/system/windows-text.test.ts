import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quoteArgument, quoteBatchArgument, splitCommandLine } from '../../src/system/win32/command-line.js';
import { decodeBlock, encodeBlock } from '../../src/system/win32/variables.js';

const words = fc.array(fc.string({ unit: fc.constantFrom(...'a\\" \t%&^é') }));
const seeded = { seed: 9, numRuns: 500 };

test.each([
  ['"a b c" d e', ['a b c', 'd', 'e']],
  [String.raw`"ab\"c" "\\" d`, ['ab"c', '\\', 'd']],
  [String.raw`a\\\b d"e f"g h`, [String.raw`a\\\b`, 'de fg', 'h']],
  [String.raw`a\\\"b c d`, [String.raw`a\"b`, 'c', 'd']],
  [String.raw`a\\\\"b c" d e`, [String.raw`a\\b c`, 'd', 'e']],
  ['a"b"" c d', ['ab" c d']],
])("%s is split as Microsoft's C runtime documents", (line, argv) => {
  expect(splitCommandLine(`"C:\\a b\\" ${line}`)).toEqual(['C:\\a b\\', ...argv]);
});

test('quoted arguments split back into themselves', () => {
  const check = (argv: string[]) => {
    expect(splitCommandLine(['x', ...argv.map(quoteArgument)].join(' '))).toEqual(['x', ...argv]);
  };
  fc.assert(fc.property(words, check), seeded);
});

test('a batch argument leaves cmd.exe no operator outside quotes and no variable to expand', () => {
  const check = (argv: string[]) => {
    const line = argv.map(quoteBatchArgument).join(' ');
    expect(line.replace(/"[^"]*"/g, '')).not.toMatch(/["&^%]/);
    expect(line.replaceAll('%%cd:~,%', '')).not.toContain('%');
    expect(splitCommandLine(`x ${line.replaceAll('%%cd:~,%', '%')}`)).toEqual(['x', ...argv]);
  };
  fc.assert(fc.property(words, check), seeded);
});

test('a block has one spelling of each name, in order', () => {
  const block = encodeBlock({ b: '1', Path: 'old', A: 'x=y', PATH: 'new', gone: undefined });
  expect(block.toString('utf16le')).toBe('A=x=y\0b=1\0PATH=new\0\0');
  expect(decodeBlock(Buffer.concat([Buffer.from('=C:=C:\\\0', 'utf16le'), block]), ['B'])).toEqual({ B: '1' });
});
