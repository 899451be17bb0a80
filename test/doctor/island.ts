import { spawnSync } from 'node:child_process';
import { type Box, need, until } from '../support/box.js';

const UNSHARE = ['unshare', '--map-current-user', '--pid', '--fork', '--kill-child', '--mount-proc'];

/** A shell in a pid namespace of its own, since doctor reports on every process that it can see. */
export function startIsland(context: Parameters<typeof need>[0], box: Box) {
  need(context, spawnSync(UNSHARE[0], [...UNSHARE.slice(1), 'true']).status === 0, 'user and pid namespaces');
  const shell = box.start([...UNSHARE, 'bash', '--norc']);
  let count = 0;

  async function sh(line: string): Promise<{ status: number; stdout: string }> {
    const name = box.path(`.line-${count++}`);
    shell.stdin.write(`{ ${line}\n} >${name}.out 2>&1 </dev/null; echo $? >${name}.status\n`);
    const status = await until(() => box.read(`${name}.status`), 80_000);
    return { status: Number(status), stdout: box.read(`${name}.out`) };
  }

  async function doctor(flags = '') {
    const { status, stdout } = await sh(`berth doctor --json ${flags}`);
    const report = JSON.parse(stdout);
    const of = (check: string) => report.findings.filter((finding) => finding.check === check);
    return { status, ...report, of, problems: report.findings.filter(({ level }) => level === 'problem') };
  }

  return { sh, doctor };
}
