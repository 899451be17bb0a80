// berth-hook for Windows, which can't start a shell script. In the copy that `berth setup` installs, `installed` is
// set above to where the package was then.
const { existsSync } = require('node:fs');
const { join } = require('node:path');

const entry = typeof installed === 'string' ? installed : join(__dirname, '../../dist/berth.cjs');
const mode = process.argv[2];

if (existsSync(entry) && mode !== 'reload') {
  process.argv.splice(2, 0, 'hook', 'claude');
  require(entry);
} else if (mode === 'start') {
  const systemMessage = "berth: can't find the berth-supervisor package. Install it, then run: berth setup";
  console.log(JSON.stringify({ systemMessage }));
}
