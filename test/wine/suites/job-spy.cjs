// Loaded into a supervisor. Wine accepts a job's limits but neither enforces nor reports them, so this records what
// the system accepted for each job in jobs/NAME, and posts the message in inject/NAME as Windows would at a limit.
const { existsSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const koffi = require('node:module').createRequire(process.argv[1])('koffi');

const load = koffi.load;
const post = load('kernel32.dll').func('int PostQueuedCompletionStatus(intptr_t, uint32_t, size_t, void *)');
const names = new Map();
const ports = new Map();

function observe(call, args, result) {
  if (call === 'CreateJobObjectW') names.set(result, args[1].replace('Global\\', ''));
  if (call !== 'SetInformationJobObject' || !result) return;
  const [job, kind, value] = args;
  // Written in place, so that a reader never finds it empty.
  const file = `jobs/${names.get(job)}`;
  if (kind === 9) writeFileSync(file, value, { flag: existsSync(file) ? 'r+' : 'w' });
  if (kind === 7) ports.set(names.get(job), value[1]);
}

koffi.load = (name) => {
  const library = load(name);
  return {
    func(prototype) {
      const call = library.func(prototype);
      return (...args) => {
        const result = call(...args);
        observe(/(\w+)\(/.exec(prototype)[1], args, result);
        return result;
      };
    },
  };
};

setInterval(() => {
  for (const [name, port] of ports) {
    const message = existsSync(`inject/${name}`) && Number(readFileSync(`inject/${name}`));
    if (message && post(port, message, 0, null)) rmSync(`inject/${name}`);
  }
}, 100).unref();
