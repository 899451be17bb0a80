import type { Command } from 'commander';
import type { EnvReport } from '../base/protocol/messages/env-report.js';
import { withProgress } from '../base/text/progress.js';
import { explainEnvironment, refreshEnvironment } from '../env/client.js';
import { decisionOn, describeDecision, describeReport, describeStatus } from '../env/describe.js';
import { describeSessions } from '../env/describe-sessions.js';
import { BerthError } from '../system/errors.js';
import { printable, say } from '../system/printable.js';
import { print, printJson } from './output.js';

interface Options {
  agent?: string;
  all?: boolean;
  json?: boolean;
}

function show(report: EnvReport, lines: string[], json: object | undefined | false): void {
  if (json) printJson(json);
  else print(lines.map(printable).join('\n'));
  for (const notice of json ? [] : report.notices) say(notice);
}

function withOptions(command: Command): Command {
  return command.option('--agent <name>', "apply this agent's policy").option('--json', 'print JSON');
}

function checkName(name: string, pattern: RegExp): void {
  if (pattern.test(name)) return;
  throw new BerthError('usage', 'that is not the name of a variable. Give the name alone, without $ or a value.');
}

export function registerEnv(program: Command): void {
  const env = withOptions(program.command('env'))
    .description('show which variables a session would get from your shell, by name only')
    .option('--all', 'also list the names that Berth leaves as they are')
    .action(async ({ agent, all = false, json }: Options) => {
      const report = await withProgress('asking your shell', explainEnvironment({ agent }));
      show(report, describeReport(report, all), json && report);
    });

  withOptions(env.command('explain'))
    .description('say whether a variable would be set, where from, and which rule decided')
    .argument('<name>', 'the name of the variable')
    .action(async (name: string, _: Options, command: Command) => {
      checkName(name, /^[^=\s$]+$/);
      const { agent, json } = command.optsWithGlobals<Options>();
      const report = await withProgress('asking your shell', explainEnvironment({ agent }));
      const decision = decisionOn(report, name);
      const withheld = report.withheld.filter((one) => one.name === decision.name);
      const answer = { ...decision, set: decision.source !== null, withheld, notices: report.notices };
      show(report, describeDecision(report, decision), json && answer);
    });

  withOptions(env.command('refresh'))
    .description('ask your shell again, and give running sessions the result from their next command on')
    .argument('[name...]', "take the shell's value for these, even where a session's launch had another")
    .action(async (take: string[], _: Options, command: Command) => {
      for (const name of take) checkName(name, /^\w+$/);
      const { agent, json } = command.optsWithGlobals<Options>();
      const report = await withProgress('asking your shell', refreshEnvironment({ agent, take }));
      show(report, [describeStatus(report), ...describeSessions(report.sessions ?? [])], json && report);
      if ([report, ...(report.sessions ?? [])].some(({ status }) => status === 'failed')) process.exitCode = 1;
    });
}
