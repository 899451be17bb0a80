import { Command } from 'commander';
import { printable } from '../system/printable.js';
import { VERSION } from '../version.js';
import { registerBroker } from './broker.js';
import { registerCompletion } from './completion.js';
import { registerConfig } from './config.js';
import { registerDaemon } from './daemon.js';
import { registerDoctor } from './doctor.js';
import { registerDown } from './down.js';
import { registerEnv } from './env.js';
import { registerEnvfile } from './envfile.js';
import { registerKeep } from './keep.js';
import { registerLimit } from './limit.js';
import { registerLog } from './log.js';
import { registerLogs } from './logs.js';
import { registerPort } from './port.js';
import { registerPs } from './ps.js';
import { registerReport } from './report.js';
import { registerRestart } from './restart.js';
import { registerRun } from './run.js';
import { registerSetup } from './setup.js';
import { registerStop } from './stop.js';
import { registerTop } from './top.js';
import { registerUninstall } from './uninstall.js';

/** In the order of `berth --help`, with the everyday ones first. */
const GROUPS: Record<string, readonly ((program: Command) => void)[]> = {
  'Commands:': [registerRun, registerPs, registerTop, registerStop, registerLimit],
  "For a work tree's services:": [registerKeep, registerLogs, registerRestart, registerPort, registerDown],
  'To see what happened:': [registerReport, registerLog],
  'To set up and check:': [
    registerSetup,
    registerDoctor,
    registerConfig,
    registerEnv,
    registerCompletion,
    registerUninstall,
  ],
  'For plugins and scripts:': [registerBroker, registerEnvfile, registerDaemon],
};

export function createProgram(): Command {
  const program = new Command('berth')
    .description('Supervises coding-agent sessions: the right environment, bounded commands, nothing left behind.')
    .version(VERSION)
    .enablePositionalOptions()
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .configureOutput({
      outputError(text, write): void {
        const message = printable(
          text
            .replace(/^error: /, '')
            .trim()
            .replaceAll('\n', ' ')
            .replace(/\.$/, ''),
        );
        write(`berth: ${message}. Add --help to see the usage.\n`);
      },
    });
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const register of commands) register(program);
  }
  return program.commandsGroup('Help:').helpCommand(true);
}
