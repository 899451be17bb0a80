// What the last release offered is read from its own package, so no list here can fall behind or leave something out.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Agents } from '../support/agents.js';
import { Box, CHECKOUT, dispose, PACKAGE, until } from '../support/box.js';
import { awaitFiles, sleeper, startSession } from '../support/scenario.js';
import { hog } from './trial.js';
import { ensureArguments, Installation, packageOf, RELEASES } from './upgrade-machine.js';

const LAST_RELEASE = RELEASES.at(-1);
const missing = (old: string[], now: string[]) => old.filter((item) => !now.includes(item));

/** Every command and flag in the help, as in `broker logs` and `broker logs --lines VALUE`. */
async function commandsAndFlags(installed: Installation, command: string[] = []): Promise<string[]> {
  const help = await installed.berth(...command, '--help');
  const terms = (heading: RegExp) => {
    const sections = help.split('\n\n').filter((paragraph) => heading.test(paragraph));
    return [...sections.join('\n').matchAll(/^ {2}(\S+(?: \S+)*)/gm)].map(([, term]) => term);
  };
  // The top level has its commands in groups.
  const commandHeading = command.length === 0 ? /^(?!Options).*:\n/ : /^Commands:/;
  const found = terms(/^Options:/).flatMap((term) =>
    term.match(/(?<!\S)-[\w-]+/g).map((flag) => [...command, term.includes('<') ? `${flag} VALUE` : flag].join(' ')),
  );
  for (const [name] of terms(commandHeading).map((term) => term.split(/[ |]/))) {
    found.push([...command, name].join(' '));
    if (name !== 'help') found.push(...(await commandsAndFlags(installed, [...command, name])));
  }
  return found;
}

/** The path and type of every value. Log entries differ by event, so the event is part of the path. */
function fieldsOf(value: unknown, path: string): string[] {
  if (value === null) return [path];
  if (Array.isArray(value)) {
    // An orphaned broker would be another test's, and may be gone by the next look.
    const own = value.filter((item) => item?.origin !== 'orphan');
    return [path, `${path}: array`, ...own.flatMap((item) => fieldsOf(item, `${path}[${item?.event ?? ''}]`))];
  }
  const inner = typeof value === 'object' ? Object.entries(value) : [];
  return [path, `${path}: ${typeof value}`, ...inner.flatMap(([key, item]) => fieldsOf(item, `${path}.${key}`))];
}

/** Runs inside the box, and prints the result of each of the library's functions. */
const LIBRARY_TOUR = `import * as berth from 'berth-supervisor';
const [session, pid, ...command] = process.argv.slice(2);
const calls = {
  list: [], listBrokers: [], getEnvironment: [{ names: ['HOME'] }], explainEnvironment: [], refreshEnvironment: [],
  setEnvFile: [{ A: '1' }, { file: session + '.sh' }], repairEnvFiles: [[session + '.sh']],
  ensureBroker: [{ name: 'library', command }], stopBroker: ['library'], keep: [Number(pid)], stop: [session],
};
const results = {};
for (const [name, args] of Object.entries(calls)) results[name] = await berth[name](...args);
results.BerthError = await berth.stop('nothing').catch((error) => error instanceof berth.BerthError && { [error.code]: error.message });
console.log(JSON.stringify(results));`;

/** Sets a busy scene, and returns what each command that prints JSON, and each library function, says about it. */
async function tour(box: Box, installed: Installation, name: string): Promise<Record<string, unknown>> {
  const reports = {};
  const report = async (command: string, args: string[] = [], variant = '') => {
    const { stdout, stderr } = await box.run(['berth', ...command.split(' '), '--json', ...args]);
    if (!stdout) console.warn(`berth ${command} printed no JSON: ${stderr}`);
    else reports[command + variant] = JSON.parse(stdout);
    return reports[command + variant];
  };
  const [left, kept, keptByLibrary, port] = ['left', 'kept', 'library', 'port'].map((file) => `${name}.${file}`);
  const listener = `net.createServer().listen(0, '127.0.0.1', function () { fs.writeFileSync('${port}', '' + this.address().port) })`;
  box.write('listener.js', `const fs = require('fs'), net = require('net'); ${listener}`);
  box.write('hog.sh', hog(300));
  box.write(
    'calls.sh',
    `node listener.js & ${sleeper(kept)} & ${sleeper(keptByLibrary)} & ${awaitFiles(port, kept, keptByLibrary)}`,
  );
  const script = `"$BERTH_SHELL" hog.sh; "$BERTH_SHELL" calls.sh; ${sleeper(left)} &`;
  const session = await startSession(box, script, { name });
  const pids = await Promise.all([kept, keptByLibrary].map((file) => box.pid(file)));
  onTestFinished(() => pids.forEach(dispose));
  await box.pid(left);

  const ensure = ensureArguments(name, '--version', '1').slice(2);
  await report('broker ensure', ensure);
  await report('keep', [String(pids[0])]);
  pids.push((await report('keep', ['--name', `sleeper-${name}`, '--', 'sleep', '300'], ' -- CMD')).pid);
  await until(async () => (await report('ps')).sessions[0].spared.length > 0);
  await report('ps', ['--port', box.read(port)], ' --port');
  for (const command of ['top', 'daemon status', 'broker ls', 'env', 'env refresh', 'doctor']) await report(command);
  await report('env explain', ['FROM_RC']);
  await report('setup', ['--dry-run']);
  await report('uninstall', ['--dry-run']);
  await report('limit', [session.id]);
  await report('config');
  const init = await box.run(['berth', 'config', 'init', '--json'], { env: { BERTH_HOME: box.path(`${name}.home`) } });
  reports['config init'] = JSON.parse(init.stdout);
  await report('logs', [`sleeper-${name}`]);
  await report('broker logs', [name]);
  await report('envfile set', ['--file', `${name}.sh`, 'A=1']);
  await report('envfile repair', [box.write(`${name}.long.sh`, 'export A=1\n'.repeat(20_000))]);

  const other = await startSession(box, `${sleeper(`${name}.other-left`)} &`, { name: `${name}.other` });
  await report('stop', [other.id]);
  const command = ensure.slice(ensure.indexOf('--') + 1);
  const library = await box.run([
    'node',
    box.write('../lib/tour.mjs', LIBRARY_TOUR),
    session.id,
    String(pids[1]),
    ...command,
  ]);
  expect(library.status, library.stderr).toBe(0);
  reports.library = JSON.parse(library.stdout);
  await report('broker stop', [name]);
  await until(async () => (await installed.json('ps')).sessions.length === 0);
  await report('log', ['--session', session.id]);
  return reports;
}

/** Each export and its kind, for `import` and for `require`. */
async function exportsOf(box: Box): Promise<string[]> {
  const script = `const show = (how, all) => Object.entries(all).forEach(([name, value]) => console.log(how, name, typeof value));
    show('require', require('berth-supervisor')); import('berth-supervisor').then((all) => show('import', all));`;
  const { stdout, stderr } = await box.run(['node', box.write('../lib/exports.cjs', script)]);
  expect(stderr).toBe('');
  return stdout.trim().split('\n');
}

test('every command, flag, export and JSON field of the last release is still there', async (context) => {
  const box = new Box();
  // Doctor reports every unsupervised agent, other tests' too. With this one, it always has such a finding.
  (await Agents.start(context, box, 'claude')).conversation();
  const installed = new Installation(context, box, LAST_RELEASE);
  box.config('[limits]\ncall_memory = "150M"\n[cleanup]\ngrace = "200ms"\n');
  box.write(join(box.home, '.bash_profile'), 'export FROM_RC=yes\n');
  const oldCommands = await commandsAndFlags(installed);
  const oldExports = await exportsOf(box);
  const oldReports = await tour(box, installed, 'before');

  expect(fieldsOf(oldReports.doctor, '')).toContain('.findings[].pids');
  // The tour must reach all that the last release can report.
  const withJson = oldCommands.filter((line) => line.endsWith(' --json')).map((line) => line.replace(' --json', ''));
  expect(withJson).toContain('broker ls');
  expect(missing(withJson, Object.keys(oldReports))).toEqual([]);
  expect(new Set(oldExports.map((line) => line.split(' ')[1]))).toEqual(new Set(Object.keys(oldReports.library)));

  installed.upgrade();
  expect(missing(oldCommands, await commandsAndFlags(installed))).toEqual([]);
  expect(missing(oldExports, await exportsOf(box))).toEqual([]);
  const reports = await tour(box, installed, 'after');
  const silent = missing(Object.keys(oldReports), Object.keys(reports));
  const lostFields = Object.keys(reports).flatMap((command) =>
    missing([...new Set(fieldsOf(oldReports[command], command))], fieldsOf(reports[command], command)),
  );
  expect({ silent, lostFields }).toEqual({ silent: [], lostFields: [] });
});

/** The names that a declaration file exports, with those that it passes on from others. */
function declaredNames(file: string): string[] {
  const text = readFileSync(file, 'utf8');
  const matches = (pattern: RegExp) => [...text.matchAll(pattern)].map(([, match]) => match);
  return [
    ...matches(/^export (?:declare )?(?:interface|type|function|class|const) (\w+)/gm),
    ...matches(/^export (?:type )?\{(.+)\}/gm).flatMap((list) => list.match(/\w+(?=\s*(,|$))/g)),
    ...matches(/^export (?:type )?\* from '(.+)\.js'/gm).flatMap((path) =>
      declaredNames(join(dirname(file), `${path}.d.ts`)),
    ),
  ];
}

test("a program that imports every one of the last release's types still compiles", async (context) => {
  const box = new Box();
  const installed = new Installation(context, box, LAST_RELEASE);
  const names = new Set(declaredNames(join(packageOf(LAST_RELEASE), 'dist/types/index.d.ts')));
  expect([...names]).toEqual(expect.arrayContaining(['list', 'Overview', 'EnvRule']));
  installed.upgrade();
  // A checkout's quick build has no declarations, so its source stands in for them.
  const entry = PACKAGE === CHECKOUT ? join(CHECKOUT, 'src/index.js') : 'berth-supervisor';
  box.write('../lib/program.mts', `export type { ${[...names].join(', ')} } from '${entry}';\n`);
  const compilerOptions = {
    rootDir: '/',
    emitDeclarationOnly: false,
    typeRoots: [join(CHECKOUT, 'node_modules/@types')],
  };
  const project = { extends: join(CHECKOUT, 'tsconfig.json'), compilerOptions, include: ['program.mts'] };
  const config = box.write('../lib/tsconfig.json', JSON.stringify(project));
  const compiled = await box.run([join(CHECKOUT, 'node_modules/.bin/tsc'), '--noEmit', '-p', config]);
  expect(compiled).toMatchObject({ status: 0, stdout: '' });
});
