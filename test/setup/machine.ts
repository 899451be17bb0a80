import { cpSync, lstatSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Box, PACKAGE, which } from '../support/box.js';

const FAKE_AGENT = `#!/bin/sh
printf '[%s]' "$BERTH_SESSION" "$@"
[ -z "$BERTH_SESSION" ] || (cd "$BERTH_STATE/sessions" && echo * >&2)
exit 7
`;

/** A box with a stand-in for Claude Code. */
export function machine() {
  const box = new Box();
  // Only the programs that the scripts need, so that the agents and the Node of this machine are not found.
  const tools = dirname(box.write('../tools/claude', FAKE_AGENT, 0o755));
  for (const name of ['sh', 'bash', 'env', 'cat']) symlinkSync(which(name), join(tools, name));
  box.env.PATH = tools;
  const shared = join(box.home, '.local/share/berth');
  const settings = join(box.home, '.claude/settings.json');
  const setup = (...args: string[]) => box.berth(['setup', ...args]);
  return { box, tools, shared, settings, setup, launcher: join(shared, 'bin/claude') };
}

/** A package that the test can remove. Gives its program. */
export function copyPackage(copy: string): string {
  for (const name of ['package.json', 'dist', 'shell', 'integrations']) {
    cpSync(join(PACKAGE, name), join(copy, name), { recursive: true });
  }
  symlinkSync(join(PACKAGE, 'node_modules'), join(copy, 'node_modules'));
  return join(copy, 'dist/berth.cjs');
}

/** Every folder, link and file, with its mode and its target or bytes. */
export function treeOf(directory: string): Record<string, string> {
  const describe = (path: string) => {
    const stat = lstatSync(path);
    return `${stat.mode} ${stat.isSymbolicLink() ? readlinkSync(path) : stat.isFile() ? readFileSync(path, 'latin1') : ''}`;
  };
  const names = readdirSync(directory, { recursive: true, encoding: 'utf8' });
  return Object.fromEntries(names.map((name) => [name, describe(join(directory, name))]));
}
