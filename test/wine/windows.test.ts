// Runs the suites in suites/ with Windows Node under Wine. On Windows itself, Node's own test runner runs them.
import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { CHECKOUT, LAB, need, PACKAGE, which } from '../support/box.js';

const NODE = join(LAB, 'wine/node/bin/node.exe');
const SUITES = join(CHECKOUT, 'test/wine/suites');
const root = mkdtempSync(join(tmpdir(), 'wine'));
const staged = join(root, 'node_modules/berth-supervisor');
const onDriveZ = (path: string) => `Z:${path.replaceAll('/', '\\')}`;
const env = {
  PATH: process.env.PATH,
  HOME: root,
  LANG: 'C.UTF-8',
  WINEPREFIX: join(root, 'prefix'),
  WINEDEBUG: '-all',
  WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
  BERTH_TEST_ISOLATED: '1',
  BERTH_TEST_PACKAGE: onDriveZ(staged),
  BERTH_TEST_WINE: '1',
  BERTH_TEST_PASSED_SELF_TEST: onDriveZ(join(root, 'passed')),
};

/** Windows Node can't use a Unix pipe as a standard stream. */
function run(...argv: string[]) {
  const log = join(root, 'output');
  const fd = openSync(log, 'w');
  const { status } = spawnSync(argv[0], argv.slice(1), { env, cwd: root, stdio: ['ignore', fd, fd], timeout: 400_000 });
  closeSync(fd);
  return { status, output: readFileSync(log, 'utf8') };
}

/** The package as npm would install it on Windows: the same files, with that system's build of koffi. */
function prepare() {
  if (existsSync(staged)) return;
  for (const name of ['package.json', 'dist', 'shell', 'integrations']) {
    cpSync(join(PACKAGE, name), join(staged, name), { recursive: true });
  }
  // The lab has the Windows build of the locked version. An installed package may have got a newer koffi.
  const koffi = dirname(createRequire(join(CHECKOUT, 'package.json')).resolve('koffi'));
  cpSync(koffi, join(root, 'node_modules/koffi'), { recursive: true });
  cpSync(join(LAB, 'wine/koffi-win32-x64'), join(root, 'node_modules/@koromix/koffi-win32-x64'), { recursive: true });
  // Node refuses the version of Windows that Wine reports by default.
  expect(run('wine', 'winecfg', '-v', 'win10').status).toBe(0);
  storePassedSelfTest();
  run('wineserver', '-w');
}

/** Makes a Berth home that holds only the result of a self-test, with its failures taken out. */
function storePassedSelfTest() {
  const home = join(root, 'tested');
  const berth = (...args: string[]) =>
    run('env', `BERTH_HOME=${onDriveZ(home)}`, 'wine', NODE, onDriveZ(join(staged, 'dist/berth.cjs')), ...args);
  const { output } = berth('doctor');
  berth('daemon', 'stop');
  const name = readdirSync(home, { recursive: true }).find((one) => one.endsWith('self-test.json'));
  expect(name, output).toBeDefined();
  const result = JSON.parse(readFileSync(join(home, name), 'utf8'));
  mkdirSync(dirname(join(root, 'passed', name)), { recursive: true });
  writeFileSync(join(root, 'passed', name), JSON.stringify({ ...result, failures: [] }));
}

afterAll(() => void (existsSync(staged) && run('wineserver', '-k')));

for (const suite of readdirSync(SUITES).filter((name) => name.endsWith('.suite.mjs'))) {
  test(suite, (context) => {
    need(context, which('wine') && existsSync(NODE), 'wine, and lab/install-wine');
    prepare();
    const { status, output } = run('wine', NODE, '--test-reporter=tap', onDriveZ(join(SUITES, suite)));
    console.log(output.match(/^(not )?ok .*/gm)?.join('\n'));
    expect(status, output).toBe(0);
    expect(output).toMatch(/^# pass [1-9][\s\S]*^# fail 0[\s\S]*^# skipped 0/m);
  });
}

test("the call helper keeps a call's file, and prints what the supervisor left", (context) => {
  const helper = join(PACKAGE, 'dist/native/Windows_NT-x86_64/berth-call.exe');
  need(context, which('wine') && existsSync(helper), 'wine, and a build with BERTH_ZIG set');
  const folder = join(root, 'é/sessions/abcdefg');
  mkdirSync(join(folder, 'calls'), { recursive: true });
  const session = [`BERTH_STATE=${onDriveZ(join(root, 'é'))}`, 'BERTH_SESSION=abcdefg'];
  const call = (...args: string[]) => run('env', ...session, 'wine', helper, ...args);
  expect([call('start', '40').output, call('start', '40').output]).toEqual([expect.stringMatching(/40$/), '41']);
  appendFileSync(join(folder, 'calls/41'), 'cap memory call 1 2\nsay berth: why\n');
  appendFileSync(join(folder, 'messages'), 'berth: earlier\n');
  expect(call('end', '41', '137')).toEqual({ status: 0, output: '\nberth: earlier\nberth: why\n' });
  expect(readFileSync(join(folder, 'calls/41'), 'utf8')).toMatch(/^start 40\n.*\nend 137 told\n$/s);
  expect(call('end', '40', '0')).toEqual({ status: 0, output: '' });
});
