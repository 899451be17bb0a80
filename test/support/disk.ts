import { expect } from 'vitest';

const SIZE = String.raw`\d+ [KM]iB`;
const FAILED = String.raw`status [1-9]\d*\n`;
const stopped = (subject: string, what: string) =>
  String.raw`berth: ${subject} was stopped because ${what}, and the file system at /dev/shm was under the floor of ${SIZE} free(, with ${SIZE} left)?\. Berth deleted nothing\.[^\n]*limits\.disk_floor[^\n]*\n`;
const writing = (file: string, more = '') => String.raw`it was writing /dev/shm/d/${file} \(${SIZE}${more}\)`;
const full = String.raw`berth: this command was stopped because ${writing('log')}, and the file system at /dev/shm was nearly full, with ${SIZE} left\. Berth deleted nothing\.[^\n]*\nstatus 143\nnot full\n`;
const crowd = (folder: string) => String.raw`it was writing many files in /dev/shm/d/${folder} \(at least ${SIZE}\)`;
const saved = (what: string) => `${stopped('this command', what)}${FAILED}not full\n`;

/** What each scenario of loads/disk.sh must print. */
const PATTERNS = {
  runaway: `${saved(writing('app.log'))}the log is kept\nstatus 0\nquiet lives\ncapped .*${writing('app.log')}`,
  shapes: [crowd('many/'), writing('reopen'), writing('deleted', ', deleted but held open'), crowd('')]
    .map(saved)
    .join('[^]*'),
  output: `status 143 ${stopped('this command', writing('task.output'))}\n${stopped('an earlier command.*', writing('task.output'))}status 0\n${stopped(
    'this command',
    String.raw`the agent was saving its output to /dev/shm/d/copy.output \(${SIZE}\)`,
  )}not full\npiper lives\n`,
  background: `next\n\n${stopped('a background process of an earlier command.*', writing('server.log'))}status 0\n`,
  outsider: 'quiet lives\nchurner lives\npiper lives\n',
  outsiders_in_turn: 'quiet lives\nchurner lives\npiper lives\n',
  already: `^wrote it all\nstatus 0\n[^]*${saved(writing('large'))}status 0\n`,
  by_default: `^wrote it all\nstatus 0\n[^]*${full}[^]*${full}`,
  after_churn: full,
  rewritten_later: 'status 0\nit is whole\n',
  low: String.raw`^one\n\nberth: the file system at /dev/shm has only ${SIZE} free\. Nothing was stopped\..*\nstatus 0\ntwo\nstatus 0\nberth: the file system at /dev/shm has only`,
  rewritten: '^status 0\nit is whole\n',
  rewritten_under_floor: '^status 0\nit is whole\n',
  off: '^write: No space left on device',
  own_files: String.raw`call's memory limit of 30 MiB .* Its memory includes ${SIZE} of files in RAM: /dev/shm/d/big \(${SIZE}\)\..*\n${FAILED}next\nstatus 0\nstatus 0\n`,
  left_by_calls: String.raw`^(status 0\n){3}[^]*tree's memory limit .* Earlier commands left 47 MiB of files in RAM: /dev/shm/d/one \(24 MiB\), /dev/shm/d/two \(23 MiB\).*\n${FAILED}`,
  left_unseen: String.raw`^(status 0\n){2}"filesInMemory":\[\{"path":"/dev/shm/d/one".*\{"path":"/dev/shm/d/two"`,
  left_by_session: String.raw`^(status 0\n){2}"filesInMemory":\[\{"path":"/dev/shm/d/cache","size":${46 * 2 ** 20},"session":"\w{7}"\}\]\n`,
  named_later: String.raw`^status 0\n/dev/shm/d/cache\n.*left 46 MiB of files in RAM\n.*/dev/shm/d/cache \(46 MiB\).*\nnone listed\n`,
};

export type DiskScenario = keyof typeof PATTERNS;
export const DISK_SCENARIOS = Object.keys(PATTERNS) as DiskScenario[];

export function checkDiskScenario(name: DiskScenario, output: string): void {
  expect(output).toMatch(new RegExp(PATTERNS[name]));
}
