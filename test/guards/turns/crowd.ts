import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { processes } from '../../../src/system/processes.js';
import { Box, CHECKOUT, until } from '../../support/box.js';

export const JOB = join(CHECKOUT, 'test/support/loads/job');
export const isStopped = (pid: number) => /\) T /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));

/** An agent that makes one call for each line of its input, all at once, and files what each printed. */
const AGENT = `echo $$ $BERTH_STATE/sessions/$BERTH_SESSION >"$0.agent"
while read -r name command; do
  ("$BERTH_SHELL" -c "$command" >"$name.out" 2>&1 </dev/null; echo $? >"$name.status") &
done`;

/** Sessions that share a small ceiling. */
export class Crowd extends Box {
  constructor(config = '', total = '200M') {
    super();
    this.env.BERTH_REAL_SHELL = '/bin/bash';
    this.config(`[limits]\ntotal_memory = "${total}"\n${config}`);
  }

  /** `starter` is a command that starts the session in some way of its own. */
  async session(id: string, starter: string[] = []) {
    const agent = this.start([...starter, process.execPath, this.program, 'run', '--no-env', 'bash', '-c', AGENT, id]);
    const [pid, folder] = (await until(() => this.read(`${id}.agent`).trim())).split(' ');
    return {
      pid: Number(pid),
      asks: () => readFileSync(join(folder, 'wrapper'), 'utf8').includes('\npatience='),
      state: join(folder, '../..'),
      call: (name: string, command: string) => {
        for (const file of readdirSync(this.cwd)) if (file.startsWith(`${name}.`)) rmSync(this.path(file));
        agent.stdin.write(`${name} ${command}\n`);
      },
    };
  }

  has(name: string) {
    return existsSync(this.path(name));
  }

  async result(name: string) {
    const status = Number(await until(() => this.read(`${name}.status`)));
    return { status, output: this.read(`${name}.out`) };
  }

  finish(name: string) {
    this.write(`${name}.go`, '');
    return this.result(name);
  }

  async calls() {
    return (await this.json(['ps'])).sessions.flatMap(({ calls }) => calls);
  }

  held(state: string) {
    return until(async () => (await this.calls()).find(({ hold }) => hold?.state === state));
  }

  /** Waits until the supervisor has seen this job at its full size. */
  async grown(name: string) {
    await this.pid(`${name}.full`);
    await this.calls();
  }
}

export const parentOf = (pid: number) => processes.stat(pid).ppid;

/** One call holds 120 of the 200 MiB, and a younger one that would take as much has been paused. */
export async function pausedBehindAnother(crowd: Crowd, script = `exec ${JOB} 120 young 0.03`, starter: string[] = []) {
  const [first, second] = await Promise.all([crowd.session('first'), crowd.session('second', starter)]);
  first.call('old', `${JOB} 120 old 0.002`);
  await crowd.grown('old');
  second.call('young', script);
  const young = await crowd.pid('young.pid');
  await until(() => isStopped(young));
  return { first, second, young };
}
