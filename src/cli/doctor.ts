import { type Command, Option } from 'commander';
import { withProgress } from '../base/text/progress.js';
import { painter } from '../view/format.js';
import { print, printJson } from './output.js';

interface Options {
  fix?: boolean;
  report?: boolean;
  selfTest?: boolean;
  json?: boolean;
}

/** It needs no supervisor and stores nothing. A test that could not be made has not passed. */
async function selfTestAlone(json: boolean | undefined): Promise<void> {
  const [{ selfTest, describeSelfTest }, { describeFinding }, { CHECK_NAMES }] = await Promise.all([
    import('../doctor/self-test.js'),
    import('../doctor/report.js'),
    import('../system/self-test/protections.js'),
  ]);
  const outcome = await selfTest();
  const finding = describeSelfTest(outcome);
  const ok = finding.level === 'ok';
  if (!ok) process.exitCode = 1;
  if (json) printJson({ ok, checks: CHECK_NAMES, ...outcome });
  else print(describeFinding(finding, painter()).join('\n'));
}

async function doctor({ fix = false, report, selfTest, json }: Options): Promise<void> {
  if (selfTest) return selfTestAlone(json);
  const [{ examine }, { describeExamination }] = await Promise.all([
    import('../doctor/examine.js'),
    import('../doctor/report.js'),
  ]);
  const examination = await withProgress(fix ? 'checking and repairing' : 'checking', examine(fix));
  const ok = examination.findings.every(({ level }) => level !== 'problem');
  if (!ok) process.exitCode = 1;
  if (report) {
    const { makeBugReport, describeBugReport } = await import('../doctor/bug-report.js');
    const facts = await makeBugReport(examination);
    return json ? printJson(facts) : print(describeBugReport(facts).join('\n'));
  }
  if (!json) return print(describeExamination(examination, painter()).join('\n'));
  const findings = examination.findings.map(({ fix: repair, ...finding }) => ({ ...finding, fixable: !!repair }));
  printJson({ ok, ...examination, findings });
}

export function registerDoctor(program: Command): void {
  program
    .command('doctor')
    .description('say what is on, what is broken, and the remedy; exits with 1 if there is a problem')
    .option('--fix', 'make the repairs that lose nothing')
    .option('--report', 'print what a bug report needs, with no value, command or personal path')
    .addOption(new Option('--self-test', "only test Berth's readings on a known process").conflicts(['fix', 'report']))
    .option('--json', 'print JSON')
    .action(doctor);
}
