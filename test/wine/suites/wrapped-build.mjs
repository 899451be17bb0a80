// wrapped-build.mjs HELPER: does what shell/git-bash.sh does, around a command that holds 220 MiB until RUN.end exists.
// Every run has the same command line, so RUN is the number of the latest RUN.start.
import { spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';

const run = readdirSync('.').filter((name) => name.endsWith('.start')).length;
const helper = (...args) => spawnSync(process.argv[2], args, { encoding: 'utf8' });
const [call, asks] = helper('start', String(process.pid)).stdout.split(' ');
writeFileSync(`${run}.said`, asks ? helper('wait', call).stderr : '');
const command = `const held = Buffer.alloc(220 * 2 ** 20, 1);
fs.writeFileSync('${run}.full', '');
setInterval(() => (fs.existsSync('${run}.end') || fs.existsSync('over')) && process.exit(held[0] - 1), 100);`;
const { status } = spawnSync(process.execPath, ['-e', command], { env: { ...process.env, BERTH_CALL: call } });
helper('end', call, String(status));
