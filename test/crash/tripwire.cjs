// Loaded into the supervisor of the crash run. With a number in the file beside the package, the supervisor gets
// kill -9 just before that many more changes to its records: a write, a rename or a removal.
const fs = require('node:fs');
const trigger = `${__dirname}/../../tripwire`;
const { writeFileSync, rmSync } = fs;

const note = (text) => fs.appendFileSync(`${__dirname}/../../journal`, `supervisor ${text.replaceAll('\n', ' ')}\n`);
process.on('uncaughtExceptionMonitor', (error) => note(`threw ${error.stack}`));
process.on('exit', (status) => note(`exited ${process.pid} ${status} ${new Error().stack.split('\n').slice(4, 6)}`));

for (const name of ['writeFileSync', 'renameSync', 'rmSync']) {
  const original = fs[name];
  fs[name] = (path, ...rest) => {
    if (String(path).startsWith(process.env.BERTH_HOME) && fs.existsSync(trigger)) {
      const left = Number(fs.readFileSync(trigger, 'utf8')) - 1;
      if (left > 0) writeFileSync(trigger, String(left));
      else {
        rmSync(trigger);
        process.kill(process.pid, 'SIGKILL');
      }
    }
    return original(path, ...rest);
  };
}
