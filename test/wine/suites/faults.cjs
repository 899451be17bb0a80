// Loaded into a command, to inject what sync tools and virus scanners cause and Wine does not.
const fs = require('node:fs');

const { mkdirSync, renameSync, chmodSync } = fs;
const note = (line) => fs.appendFileSync('faults.log', `${line}\n`);
const fault = (code) => Object.assign(new Error(`${code}: injected`), { code });
const readOnly = new Set(process.env.FAULT_READ_ONLY?.split(';'));
const renameFaults = process.env.FAULT_RENAMES?.split(' ') ?? [];

fs.mkdirSync = (path, options) => {
  if (readOnly.has(path)) throw fault('EEXIST');
  return mkdirSync(path, options);
};

for (const name of ['statSync', 'lstatSync']) {
  const real = fs[name];
  fs[name] = (path, options) => {
    const found = real(path, options);
    if (readOnly.has(path)) found.mode &= ~0o222;
    return found;
  };
}

fs.chmodSync = (path, mode) => {
  if (mode & 0o200 && readOnly.delete(path)) note(`cleared ${path}`);
  chmodSync(path, mode);
};

fs.renameSync = (from, to) => {
  const code = renameFaults.shift();
  if (!code) return renameSync(from, to);
  note(code);
  throw fault(code);
};
