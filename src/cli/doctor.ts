import type { Command } from 'commander';
import { withProgress } from '../base/text/progress.js';
import { painter } from '../view/format.js';
import { print, printJson } from './output.js';

async function doctor({ fix = false, json }: { fix?: boolean; json?: boolean }): Promise<void> {
  const [{ examine }, { describeExamination }] = await Promise.all([
    import('../doctor/examine.js'),
    import('../doctor/report.js'),
  ]);
  const examination = await withProgress(fix ? 'checking and repairing' : 'checking', examine(fix));
  const ok = examination.findings.every(({ level }) => level !== 'problem');
  if (!ok) process.exitCode = 1;
  if (!json) return print(describeExamination(examination, painter()).join('\n'));
  const findings = examination.findings.map(({ fix: repair, ...finding }) => ({ ...finding, fixable: !!repair }));
  printJson({ ok, ...examination, findings });
}

export function registerDoctor(program: Command): void {
  program
    .command('doctor')
    .description('say what is on, what is broken, and the remedy; exits with 1 if there is a problem')
    .option('--fix', 'make the repairs that lose nothing')
    .option('--json', 'print JSON')
    .action(doctor);
}
