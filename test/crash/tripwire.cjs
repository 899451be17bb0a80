// Loaded into the supervisor of the crash run. With a number in the file beside the package, the supervisor gets
// kill -9 just before that many more changes to its records: a write, a rename or a removal.
// It also notes what becomes of the record of each session and of each process that stays, and for that alone it is
// loaded into the Node that a launcher starts, which writes the record of a session that no supervisor hears of.
const fs = require('node:fs');
const trigger = `${__dirname}/../../tripwire`;
const isSupervisor = process.argv[1].endsWith('supervisor.cjs');
const { writeFileSync, rmSync } = fs;
const SESSION_RECORD = /\/sessions\/(\w{7})(|\/calls|\/(?:session|unjoined)\.json.*)$/;
const KEPT_RECORD = /\/kept\/records\/(\d+)\.json(.*)$/;

const note = (text, who = 'supervisor') =>
  fs.appendFileSync(`${__dirname}/../../journal`, `${who} ${text.replaceAll('\n', ' ')}\n`);
process.on('uncaughtExceptionMonitor', (error) => note(`threw ${error.stack}`));
process.on(
  'exit',
  (status) => isSupervisor && note(`exited ${process.pid} ${status} ${new Error().stack.split('\n').slice(4, 6)}`),
);

/** Runs a change, and notes it if it wrote a record, failed to, or removed it as done with. */
function noting(name, path, change) {
  const [, id, rest] = SESSION_RECORD.exec(path) ?? KEPT_RECORD.exec(path) ?? [];
  const tell = (what) => id && note(`${what} ${id} ${process.pid}`, 'record');
  try {
    const result = change();
    if (name === 'renameSync') tell('written');
    if (name === 'rmSync' && rest === '') tell('closed');
    return result;
  } catch (error) {
    if (name !== 'rmSync') tell('refused');
    throw error;
  }
}

const { mkdirSync } = fs;
fs.mkdirSync = (path, ...rest) => noting('mkdirSync', String(path), () => mkdirSync(path, ...rest));

for (const name of ['writeFileSync', 'renameSync', 'rmSync']) {
  const original = fs[name];
  fs[name] = (path, ...rest) => {
    if (isSupervisor && String(path).startsWith(process.env.BERTH_HOME) && fs.existsSync(trigger)) {
      const left = Number(fs.readFileSync(trigger, 'utf8')) - 1;
      if (left > 0) writeFileSync(trigger, String(left));
      else {
        rmSync(trigger);
        process.kill(process.pid, 'SIGKILL');
      }
    }
    const mark = name === 'writeFileSync' && KEPT_RECORD.exec(path)?.[1];
    if (mark) note(`${mark} ${JSON.parse(rest[0]).process.pid}`, 'mark');
    return noting(name, String(path), () => original(path, ...rest));
  };
}
