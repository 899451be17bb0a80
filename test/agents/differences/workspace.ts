// The user's machine as every run finds it.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { AGENT_BIN } from '../../support/agents.js';
import { type Box, LAB, PACKAGE } from '../../support/box.js';

/** The small commands that probes are written in. */
const COMMANDS = {
  await: 'for _ in $(seq 500); do eval "$1" >/dev/null 2>&1 && exit; sleep 0.1; done; echo "never true: $1"; exit 1',
  serve: 'echo $$ >"$WORKSPACE/.scenario/$1.pid"; exec sleep 1500',
  'state-of': 'if pgrep -r D,R,S -F "$WORKSPACE/.scenario/$1.pid" >/dev/null; then echo running; else echo gone; fi',
  finish: 'cd "$WORKSPACE/.scenario"; until [ -e "$1.go" ]; do sleep 0.2; done; echo finished >"$1.done"',
  // A client reads what `say` appends to its file, up to the line that `hang-up` adds.
  client: `at=$WORKSPACE/.scenario/$1; shift; : >"$at.in"
(tail -n +1 -s 0.1 -f "$at.in" | sed -un '/^hang up$/q;p' | { "$@" >"$at.out" 2>&1; echo "status $?" >"$at.status"; }) >/dev/null 2>&1 &`,
  say: 'at=$WORKSPACE/.scenario/$1; shift; echo "$*" >>"$at.in"',
  'hang-up': `at=$WORKSPACE/.scenario/$1; say "$1" hang up; await "test -s $at.status"; cat "$at.out" "$at.status"`,
};

let installed: string | undefined;

/** A user's Berth lies under node_modules, and searches of the process list can see that. A checkout does not. */
function installedPackage(): string {
  if (PACKAGE.includes('node_modules')) return PACKAGE;
  if (installed) return installed;
  installed = join(mkdtempSync(join(tmpdir(), 'prefix')), 'node_modules/berth-supervisor');
  const { files } = JSON.parse(readFileSync(join(PACKAGE, 'package.json'), 'utf8'));
  for (const name of ['package.json', ...files])
    cpSync(join(PACKAGE, name), join(installed, name), { recursive: true });
  symlinkSync(join(PACKAGE, 'node_modules'), join(installed, 'node_modules'));
  return installed;
}

/** Puts the Nodes that the lab already has where `fnm install` would, which needs the network. */
function installNodes(box: Box): void {
  const fnm = join(box.home, '.local/share/fnm');
  const { version } = JSON.parse(readFileSync(join(AGENT_BIN, '../node/package.json'), 'utf8'));
  const nodes = { [process.version]: process.execPath, [`v${version}`]: realpathSync(join(AGENT_BIN, 'node')) };
  const link = (target: string, path: string) => {
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(target, path);
  };
  for (const [name, node] of Object.entries(nodes))
    link(node, join(fnm, 'node-versions', name, 'installation/bin/node'));
  link(join(fnm, 'node-versions', process.version, 'installation'), join(fnm, 'aliases/default'));
}

let runs = 0;

export function furnish(box: Box): void {
  for (const [name, text] of Object.entries(COMMANDS))
    box.write(`.scenario/bin/${name}`, `#!/bin/sh\n${text}\n`, 0o755);
  box.write('.scenario/bin/witness', readFileSync(new URL('witness', import.meta.url)), 0o755);
  mkdirSync(box.path('.scenario/seen'));
  box.write('../bin/berth', `#!/bin/sh\nexec '${process.execPath}' '${installedPackage()}/dist/berth.cjs' "$@"\n`);
  mkdirSync(join(box.home, 'data'));
  installNodes(box);
  symlinkSync(join(LAB, 'npm-tools/node_modules/.bin'), box.path('../npm-tools'));
  const folders = [box.env.PATH, box.path('.scenario/bin'), box.path('../npm-tools'), '/usr/lib/postgresql/15/bin'];
  Object.assign(box.env, {
    PATH: folders.join(':'),
    WORKSPACE: box.cwd,
    ADDRESS: `127.0.0.${10 + runs}`,
    // vite passes over a port that is taken on any address.
    VITE_PORT: String(5200 + runs++),
    // On a busy machine Claude Code would otherwise go ahead without the MCP server.
    MCP_TIMEOUT: '120000',
    MCP_CONNECT_TIMEOUT_MS: '120000',
    // opencode would otherwise end the run at the first command that names a path in the home.
    OPENCODE_PERMISSION: '{ "external_directory": "allow" }',
    // Without this, pm2 asks its makers' server for the latest version.
    PM2_DISABLE_VERSION_CHECK: 'true',
  });
  box.write(join(box.home, '.bash_profile'), '. ~/.bashrc\n');
  // Debian's /etc/profile replaces PATH in a login shell.
  box.write(join(box.home, '.bashrc'), `export PATH='${box.env.PATH}'\neval "$(fnm env --shell bash)"\n`);
}
