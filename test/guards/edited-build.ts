// A copy of the package whose supervisor is built from the source with a few edits.
import { cpSync, mkdtempSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { Box, CHECKOUT, PACKAGE } from '../support/box.js';

/** `edits` has pairs of old and new text for each file under src. It returns what makes a box that runs the copy. */
export async function buildEdited(edits: Record<string, [string, string][]>): Promise<() => Box> {
  const copy = realpathSync(mkdtempSync(join(tmpdir(), 'edited')));
  for (const part of ['package.json', 'dist', 'shell', 'integrations'])
    cpSync(join(PACKAGE, part), join(copy, part), { recursive: true });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'));
  const edited = new Map<string, string>();
  for (const [file, pairs] of Object.entries(edits)) {
    const path = join(CHECKOUT, 'src', file);
    let text = readFileSync(path, 'utf8');
    for (const [from, to] of pairs) {
      if (!text.includes(from)) throw new Error(`${file} does not have the text ${from}`);
      text = text.replace(from, to);
    }
    edited.set(path, text);
  }
  const load = ({ path }) => (edited.has(path) ? { contents: edited.get(path), loader: 'ts' } : undefined);
  const { version } = JSON.parse(readFileSync(join(copy, 'package.json'), 'utf8'));
  await build({
    entryPoints: [join(CHECKOUT, 'src/bin/supervisor.ts')],
    outfile: join(copy, 'dist/supervisor.cjs'),
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    external: ['koffi'],
    define: { BERTH_VERSION: JSON.stringify(version), 'import.meta.url': '__filename' },
    plugins: [{ name: 'edit', setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, load) }],
  });
  return () => {
    const box = new Box();
    const berth = [process.execPath, join(copy, 'dist/berth.cjs')];
    box.write('../bin/berth', `#!/bin/sh\nexec '${berth.join("' '")}' "$@"\n`, 0o755);
    box.berth = (args, options) => box.run([...berth, ...args], options);
    return box;
  };
}
