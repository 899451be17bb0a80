// Real agents against the scripted model, with and without Berth. `BERTH_TEST_AGENTS=claude` measures only that one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { startModel } from '../test/support/mock-model.mjs';
import { BERTH, interleave, scratch } from './measure.mjs';

const AGENT_BIN = join(process.env.BERTH_LAB, 'agents/node_modules/.bin');
const NAMES = process.env.BERTH_TEST_AGENTS?.split(',') ?? ['claude', 'codex', 'opencode', 'pi', 'gemini'];
const NEEDS_NEWER_NODE = ['pi', 'gemini'];
const TITLES = { claude: 'Claude Code', codex: 'Codex', opencode: 'opencode', pi: 'pi', gemini: 'Gemini CLI' };

/** The tests' settings for running each agent offline. */
async function offlineSettings() {
  const { outputFiles } = await build({ entryPoints: ['test/support/mock-configs.ts'], format: 'esm', write: false });
  return (await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)).OFFLINE;
}

/** A home of its own, with the agent on PATH. */
function machine(name, { env, files }) {
  const box = scratch();
  const bin = join(box.root, 'bin');
  for (const folder of [bin, join(box.root, 'tmp')]) mkdirSync(folder);
  Object.assign(box.env, env, { PATH: `${bin}:${box.env.PATH}`, TMPDIR: join(box.root, 'tmp') });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(box.home, path)), { recursive: true });
    writeFileSync(join(box.home, path), text);
  }
  const script = `#!/bin/sh\nexec ${AGENT_BIN}/node ${AGENT_BIN}/${name} "$@"\n`;
  if (NEEDS_NEWER_NODE.includes(name)) writeFileSync(join(bin, name), script, { mode: 0o755 });
  else symlinkSync(join(AGENT_BIN, name), join(bin, name));
  return box;
}

async function measure(name, settings, results) {
  const [bare, setUp, plain] = [1, 2, 3].map(() => machine(name, settings));
  setUp.run([...BERTH, 'setup', name]);
  setUp.env.PATH = `${join(setUp.home, '.local/share/berth/bin')}:${setUp.env.PATH}`;
  const figures = [];
  for (const calls of [1, 21]) {
    // A run counts only if every call ran, and under Berth only if each was wrapped.
    const play = (box, before) => async () => {
      results.length = 0;
      const [program, ...args] = [...before, ...settings.headless(`RUN:calls${calls}`)];
      await once(spawn(program, args, { env: box.env, cwd: box.home, stdio: 'ignore' }), 'exit');
      const expected = box === bare ? /call=none/ : /call=\d/;
      if (results.filter(({ output }) => expected.test(output)).length !== calls)
        throw new Error(`${name} did not make its ${calls} calls: ${JSON.stringify(results.at(-1))}`);
    };
    const isClaude = name === 'claude';
    const cases = {
      bare: play(bare, []),
      setUp: play(setUp, []),
      ...(isClaude && { run: play(plain, [...BERTH, 'run']) }),
    };
    await interleave(cases, 1);
    const times = await interleave(cases, isClaude ? 15 : 5);
    const common = { unit: 'ms', baseline: { name: 'without Berth', value: times.bare } };
    const size = calls === 1 ? '1 call' : `${calls} calls`;
    figures.push({
      name: `${TITLES[name]} after setup, ${size}`,
      value: times.setUp,
      ...common,
      ...(isClaude && { target: 1.2 }),
    });
    if (isClaude) figures.push({ name: `\`berth run claude\`, ${size}`, value: times.run, ...common });
  }
  for (const box of [setUp, plain]) box.close();
  return figures;
}

export default async function () {
  const results = [];
  const model = await startModel({
    // Gemini CLI takes five equal calls in a row for a loop, and gives up.
    stepsOf: (scenario) =>
      Array.from(
        { length: Number(scenario.slice('calls'.length)) },
        (_, step) => `echo "call=\${BERTH_CALL-none}" ${step}`,
      ),
    onResult: (result) => results.push(result),
    onRequest() {},
  });
  const offline = await offlineSettings();
  const figures = [];
  for (const name of NAMES) figures.push(...(await measure(name, offline[name](model.url), results)));
  model.close();
  return figures;
}
