// berth-hook for Windows, which can't start a shell script. In the copy that `berth setup` installs, `installed` is
// set above to where the package was then.
const { existsSync, readdirSync, readFileSync, statSync, writeFileSync } = require('node:fs');
const { homedir } = require('node:os');
const { join } = require('node:path');

const { CLAUDE_CONFIG_DIR, CLAUDE_CODE_SESSION_ID = '', HOME } = process.env;
const sessions = join(CLAUDE_CONFIG_DIR || join(HOME || homedir(), '.claude'), 'session-env');
const directory = join(sessions, CLAUDE_CODE_SESSION_ID);
const notes = join(sessions, '.berth', CLAUDE_CODE_SESSION_ID);
const entry = typeof installed === 'string' ? installed : join(__dirname, '../../dist/berth.cjs');

function serve() {
  if (!existsSync(entry)) return;
  process.argv.splice(2, Number.POSITIVE_INFINITY, 'hook', 'claude');
  require(entry);
}

function needsCheck() {
  const checked = statSync(`${notes}.checked`, { throwIfNoEntry: false });
  const found = statSync(directory, { throwIfNoEntry: false });
  if (!checked || !found) return !checked;
  // A mark with text in it says that the directory could not be repaired.
  if (!found.isDirectory() || !(found.mode & 0o200)) return checked.size === 0;
  const files = readdirSync(directory).filter((name) => /-hook-.*\.sh$/.test(name));
  return files.some((name) => statSync(join(directory, name)).mtimeMs >= checked.mtimeMs);
}

const HOOKS = {
  reload() {},
  start() {
    const systemMessage = "berth: can't find the berth-supervisor package. Install it, then run: berth setup";
    if (existsSync(entry)) serve();
    else console.log(JSON.stringify({ systemMessage }));
  },
  call: () => CLAUDE_CODE_SESSION_ID && needsCheck() && serve(),
  changed: () => readFileSync(0, 'utf8').includes('.reload"') && writeFileSync(`${notes}.reloaded`, ''),
  moved: () => process.stdout.write(readFileSync(`${notes}.rewatch`)),
};

try {
  (HOOKS[process.argv[2]] ?? serve)();
} catch {
  // A hook that fails could block the agent.
}
