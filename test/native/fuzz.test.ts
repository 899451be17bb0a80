// Whatever the helper reads, it must not crash or hang. It runs under ASan and UBSan here.
// BERTH_TEST_RUNS=5000 makes a long run.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { answerLine, Rig, sanitizedHelper } from './rig.js';

const RUNS = { seed: 14, numRuns: Number(process.env.BERTH_TEST_RUNS ?? 80) };
const LONG = { timeout: 90_000 + 1000 * RUNS.numRuns };

// Nothing here can name a process to resume, a long wait or a program.
const WORDS = `if unless if-unset if-less if-argument if-folder-after export unset say first counter size replace which
  leave-path load-held stand-in replace-in-arguments pass insert own-session own-process
  berth_a= berth_cap= berth_explanation= berth_ending= berth_memory= berth_socket= berth_wait=x A= =
  \${berth_a} \${1} \${9} \${ \${} } "$@" ' " \\ * [ # / 0 1 -1 9223372036854775807 99999999999999999999 cap start end
  {"result":" \\u00 \\u0000 \\ud800 \\n \\" "}`.split(/\s+/);
const piece = fc.oneof(
  { weight: 8, arbitrary: fc.constantFrom(...WORDS).map((word) => Buffer.from(word)) },
  { weight: 8, arbitrary: fc.constantFrom(' ', ' ', ' ', '\n').map((gap) => Buffer.from(gap)) },
  { weight: 1, arbitrary: fc.uint8Array({ maxLength: 4 }).map((bytes) => Buffer.from(bytes)) },
);
const noise = fc.array(piece, { maxLength: 80, size: 'max' }).map((pieces) => Buffer.concat(pieces));
const statement = fc.tuple(
  fc.constantFrom(...WORDS.slice(0, WORDS.indexOf('berth_a=') + 1)),
  fc.array(fc.constantFrom(...WORDS), { maxLength: 5 }),
);
const statements = fc
  .array(statement)
  .map((lines) => Buffer.from(lines.map((line) => line.flat().join(' ')).join('\n')));
const text = fc.oneof(noise, statements);
const REPORT = /Sanitizer|runtime error/;

test("the command runs whatever is in the session's files and the supervisor's answers", LONG, async () => {
  const rig = new Rig(sanitizedHelper());
  let answer: Buffer | string;
  await rig.serve((socket) => socket.end(answer));
  const answers = fc.oneof(
    noise.map((bytes) => Buffer.concat([Buffer.from('{"result":"'), bytes, Buffer.from('\n')])),
    text.map((bytes) => answerLine(bytes.toString())),
  );
  const header = fc.oneof({ weight: 4, arbitrary: fc.constant(undefined) }, noise);
  const property = fc.asyncProperty(
    header,
    text,
    noise,
    noise,
    answers,
    async (top, settings, record, messages, line) => {
      answer = line;
      const usual = Buffer.from(
        `1 - - - helper 1 1\n\n${rig.box.cwd}\nberth_socket=${rig.socket} berth_patience=9000\n`,
      );
      writeFileSync(join(rig.folder, 'wrapper'), Buffer.concat([top ?? usual, settings]));
      writeFileSync(join(rig.folder, 'messages'), messages);
      rig.box.write('record', record);
      const { status, stdout, stderr } = await rig.call(`cat record >>${rig.folder}/calls/$PPID; echo ran; exit 7`);
      expect(stderr).not.toMatch(REPORT);
      expect([status, stdout]).toEqual([7, 'ran\n']);
    },
  );
  await fc.assert(property, RUNS);
});

test("a route ends in an orderly way whatever is in it, in its arguments and in the agents' index", LONG, async () => {
  const rig = new Rig(sanitizedHelper());
  const argument = noise.map((bytes) => bytes.toString().replaceAll('\0', ''));
  const property = fc.asyncProperty(text, text, noise, fc.array(argument), async (route, held, entry, args) => {
    const start = 'load-held variables\nexec-if-plain "/no-such ${1}"\nsession 1 true\n';
    rig.box.write('route', Buffer.concat([Buffer.from(start), route]));
    rig.box.write(join(rig.folder, 'variables'), held);
    rig.box.write(join(rig.state, 'agents/1'), entry);
    const { status, stderr } = await rig.box.run([rig.helper, 'route', 'route', '--', ...args]);
    expect(stderr).not.toMatch(REPORT);
    expect(status).toBe(127);
  });
  await fc.assert(property, RUNS);
});
