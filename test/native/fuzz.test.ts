// Whatever the helper reads, it must not crash or hang. It runs under ASan and UBSan here.
// BERTH_TEST_RUNS=5000 makes a long run.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeFields, FIELD_KEYS, VERSION_LINE } from '../../src/system/helper-fields.js';
import { answerLine, Rig, sanitizedHelper } from './rig.js';

const RUNS = { seed: 14, numRuns: Number(process.env.BERTH_TEST_RUNS ?? 80) };
const LONG = { timeout: 90_000 + 1000 * RUNS.numRuns };
const REPORT = /Sanitizer|runtime error/;

// Nothing here can name a process to resume, a long wait or a program.
const KEYS = FIELD_KEYS.filter((key) => !['paused', 'wait', 'role', 'root', 'command'].includes(key));
const WORDS = String.raw`A A=1 = : :: / \ \n \\ * [ 0 1 -1 9223372036854775807 99999999999999999999 cap start end say
  <limit> <peak> {"result":" \u00 \u0000 \ud800 \" "}`.split(/\s+/);
const piece = fc.oneof(
  { weight: 8, arbitrary: fc.constantFrom(...WORDS, ...KEYS).map((word) => Buffer.from(word)) },
  { weight: 4, arbitrary: fc.constantFrom(' ', '=', '\n').map((gap) => Buffer.from(gap)) },
  { weight: 1, arbitrary: fc.uint8Array({ maxLength: 4 }).map((bytes) => Buffer.from(bytes)) },
);
const noise = fc.array(piece, { maxLength: 80, size: 'max' }).map((pieces) => Buffer.concat(pieces));
const value = fc.array(fc.constantFrom(...WORDS, ' '), { maxLength: 4 }).map((words) => words.join(''));
const lines = fc
  .array(fc.tuple(fc.constantFrom(...KEYS), value), { maxLength: 40, size: 'max' })
  .map((pairs) => Buffer.from(pairs.map(([key, text]) => `${key}=${text}\n`).join('')));
const text = fc.oneof(noise, { weight: 4, arbitrary: lines });
const versioned = text.map((bytes) => Buffer.concat([Buffer.from(VERSION_LINE), bytes]));
const answers = fc.oneof(
  noise.map((bytes) => Buffer.concat([Buffer.from('{"result":"'), bytes, Buffer.from('\n')])),
  versioned.map((bytes) => answerLine(bytes.toString())),
);

test("the command runs whatever is in the session's files and the supervisor's answers", LONG, async () => {
  const rig = new Rig(sanitizedHelper());
  let answer: Buffer | string;
  await rig.serve((socket) => socket.end(answer));
  const usual = Buffer.from(encodeFields({ group: rig.box.cwd, socket: rig.socket, patience: 9000 }));
  const top = fc.oneof({ weight: 4, arbitrary: fc.constant(usual) }, noise);
  const property = fc.asyncProperty(top, text, noise, noise, answers, async (first, rest, record, messages, line) => {
    answer = line;
    writeFileSync(join(rig.folder, 'wrapper'), Buffer.concat([first, rest]));
    writeFileSync(join(rig.folder, 'messages'), messages);
    rig.box.write('record', record);
    const script = `grep -av '^cap ' record >>${rig.folder}/calls/$PPID; echo ran; exit 7`;
    const { status, stdout, stderr } = await rig.call(script);
    expect(stderr).not.toMatch(REPORT);
    expect([status, stdout]).toEqual([7, 'ran\n']);
  });
  await fc.assert(property, RUNS);
});

test('a shim of any role ends in an orderly way, whatever its fields, arguments and answers', LONG, async () => {
  const rig = new Rig(sanitizedHelper());
  let answer: Buffer | string;
  await rig.serve((socket) => socket.end(answer));
  const shim = rig.shim({ path: 'bin/true', fields: {} });
  const roles = fc.constantFrom('shell', 'launcher', 'hook', 'filter', 'deputy');
  const args = fc.array(
    fc.oneof(
      value,
      noise.map((bytes) => bytes.toString().replaceAll('\0', '')),
    ),
  );
  const inputs = fc.record({ role: roles, fields: text, held: versioned, entry: noise, args, line: answers });
  const property = fc.asyncProperty(inputs, async ({ role, fields, held, entry, args, line }) => {
    answer = line;
    // The last program is the one that runs if no other is there.
    const [first, last] = [encodeFields({ role, command: '/bin/true' }), 'program=/bin/true\n'];
    rig.box.write(`${shim}.berth`, Buffer.concat([Buffer.from(first), fields, Buffer.from(last)]));
    rig.box.write(join(rig.folder, 'variables'), held);
    rig.box.write(join(rig.state, 'agents', String(process.pid)), entry);
    const { signal, stderr } = await rig.box.run([shim, ...args]);
    expect(stderr).not.toMatch(REPORT);
    expect(signal).toBeNull();
  });
  await fc.assert(property, { ...RUNS, numRuns: 2 * RUNS.numRuns });
});

test('any value arrives as it was written', LONG, async () => {
  const rig = new Rig(sanitizedHelper());
  const values = fc.oneof(
    value,
    fc.string({ unit: 'grapheme' }),
    fc.string({ unit: fc.constantFrom('\\', 'n', '\n', '\r') }),
  );
  const property = fc.asyncProperty(values, async (given) => {
    const shim = rig.shim({ path: 'show', fields: { role: 'shell', program: 'printenv', set: `VALUE=${given}` } });
    expect((await rig.box.run([shim, 'VALUE'])).stdout).toBe(`${given}\n`);
  });
  await fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns / 2 });
});
