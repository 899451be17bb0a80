// No BSD tool runs here. The texts below are those of pkill.c in Apple's adv_cmds, and of killall.c in its shell_cmds.
import { expect, test } from 'vitest';
import { searchFor } from '../../../src/guards/reach/tools/index.js';
import type { SignalResult, Tools } from '../../../src/guards/reach/tools/tool.js';

const ANSWERS = {
  'pkill -V': 'pkill: illegal option -- V\nusage: pkill [-signal] [-ILfilnovx] [-F pidfile] [-G gid]\n',
  'killall -V': 'killall: unknown signal V; valid signals:\n',
  'killall -help': 'usage: killall [-delmsqvz] [-help] [-I]\n',
  'fuser -V': 'Unknown option: V\n',
};
const FOUND = { pgrep: '11\n12\n', killall: 'kill -Signal 0 11\nkill -Signal 0 12\n' };

function onMac(command: string, results: [SignalResult, SignalResult] = ['sent', 'left-alone']) {
  const searches: string[] = [];
  const capture: Tools['capture'] = (program, args) => {
    const line = [program, ...args].join(' ');
    if (line in ANSWERS) return { status: 1, stdout: '', stderr: ANSWERS[line] };
    searches.push(line);
    return { status: 0, stdout: FOUND[program], stderr: '' };
  };
  const [tool, ...args] = command.split(' ');
  const search = searchFor(tool, args, { capture, standIn: [], show: undefined, newestOf: undefined });
  const report = search?.report(new Map(search.pids.map((pid, at) => [pid, results[at]])));
  return search ? { searches, signal: search.signal, pids: search.pids, ...report } : { searches };
}

test.for([
  ['pkill -f vite', 'pgrep -f -- vite', 'SIGTERM', ''],
  ['pkill -sigkill -lfi one two', 'pgrep -f -i -- one two', 'SIGKILL', 'kill -9 11\n'],
  // Only the first argument can be a signal, and no option follows a pattern.
  ['pkill -a -u501 node -9 -f', 'pgrep -a -u 501 -- node -9 -f', 'SIGTERM', ''],
  ['killall node', 'killall -0 -s -- node', 'SIGTERM', ''],
  ['killall -vm no.e -hup', 'killall -0 -s -m -- no.e', 'SIGHUP', 'kill -hup 11\n'],
  ['killall -9 -u ada -c node', 'killall -0 -s -u ada -c node --', 'SIGKILL', ''],
])('%s searches with %s', ([command, search, signal, stdout]) => {
  expect(onMac(command)).toEqual({ searches: [search], signal, pids: [11, 12], status: 0, stdout, stderr: '' });
});

test.for(['pkill -I node', 'pkill -f -9 node', 'pkill -e node', 'killall -s node', 'killall -d node', 'fuser -k file'])(
  '%s runs as it is',
  (command) => expect(onMac(command)).toEqual({ searches: [] }),
);

test('pkill succeeds if any signal was sent, and killall only if none was refused', () => {
  const statuses = (results: [SignalResult, SignalResult]) =>
    ['pkill', 'killall'].map((tool) => onMac(`${tool} node`, results).status);
  expect(statuses(['sent', 'denied'])).toEqual([0, 1]);
  expect(statuses(['left-alone', 'left-alone'])).toEqual([1, 1]);
});
