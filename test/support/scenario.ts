import { onMac } from '../mac/mac.js';
import { alive, Box, dispose, until } from './box.js';

/** With the second, Berth runs on the model of macOS: an environment marker and ancestry, with no tag and no cgroup. */
export const MARKS = ['native', 'macOS'] as const;

export function scenarioBox(marks: string, config = ''): Box {
  const box = new Box();
  box.config(`[supervisor]\n${config}`);
  return marks === 'macOS' ? onMac(box) : box;
}

/** A command that writes its pid to a file of that name, and sleeps. */
export const sleeper = (name: string) => `sh -c 'echo $$ >${name}; exec sleep 300' >/dev/null 2>&1`;
/** Waits in a shell until these files have content. */
export const awaitFiles = (...names: string[]) =>
  `until ${names.map((name) => `[ -s ${name} ]`).join(' && ')}; do sleep 0.02; done`;

/** Starts a session whose agent runs the script, writes its pid to `name`, and waits for its input to close. */
export async function startSession(box: Box, script = '', { name = 'agent', flags = [] as string[], env = {} } = {}) {
  const body = `${script}\necho $BERTH_SESSION >${name}.id; echo $$ >${name}; while read -r line; do eval "$line"; done`;
  const run = box.start(['berth', 'run', '--no-env', ...flags, '--', 'bash', '-c', body], { env });
  const pid = await box.pid(name);
  const send = (line: string) => run.stdin.write(`${line}\n`);
  const end = () => {
    run.stdin.end();
    return run.done;
  };
  return { run, pid, id: box.read(`${name}.id`).trim(), send, end };
}

/** Which of these pid files name a live process. */
export async function living(box: Box, names: string[]): Promise<string[]> {
  const pids = await Promise.all(names.map((name) => box.pid(name)));
  return names.filter((_, index) => alive(pids[index]));
}

export function allGone(box: Box, names: string[]) {
  return until(async () => (await living(box, names)).length === 0).catch(async () => {
    throw new Error(`Still alive: ${await living(box, names)}\n${(await box.berth(['log'])).stdout}`);
  });
}

export function sessionGone(box: Box, id: string) {
  return until(async () => (await box.json(['ps'])).sessions.every((session) => session.id !== id));
}

export async function killAll(box: Box, names: string[]): Promise<void> {
  for (const name of names) dispose(await box.pid(name));
}
