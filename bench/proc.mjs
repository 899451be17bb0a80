// Linux's own account of a process, read apart from Berth's code.
import { readdirSync, readFileSync } from 'node:fs';
import { BERTH } from './measure.mjs';

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

export const alive = (pid) => /\) [^ZX] /.test(read(pid, 'stat'));
export const commandOf = (pid) => read(pid, 'cmdline').replaceAll('\0', ' ');
export const startOf = (pid) => read(pid, 'stat').split(') ').at(-1).split(' ')[19];
export const parentOf = (pid) => Number(read(pid, 'stat').split(') ').at(-1).split(' ')[1]);
export const pids = () => readdirSync('/proc').map(Number).filter(Boolean);
export const mebibytes = (pid, file, field) =>
  Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(read(pid, file))?.[1] ?? 0) / 1024;
export const supervisorOf = (box) => JSON.parse(box.run([...BERTH, 'daemon', 'status', '--json'])).pid;

/** Of all its threads, to the nanosecond. */
export function cpuMs(pid) {
  const threads = readdirSync(`/proc/${pid}/task`);
  return threads.reduce((total, thread) => total + Number.parseInt(read(pid, `task/${thread}/schedstat`), 10) / 1e6, 0);
}
