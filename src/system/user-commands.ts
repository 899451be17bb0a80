import { commands } from './commands.js';
import { host } from './host.js';
export const { findPosixShell, howToLeadPath } = host;
export const { wordsForHelper, outputOf } = commands;
export const programFile = (path: string): string => path + host.programSuffix;
export const jobOfSession = (id: string): string | undefined => commands.launchFields(id).job as string | undefined;
