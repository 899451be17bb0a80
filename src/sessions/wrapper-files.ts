import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CallMode } from '../limits/call-mode.js';
import { ensureDirectory, readText, replaceFile } from '../platform/files.js';
import { processes } from '../platform/processes.js';
import { sessionDigits } from '../platform/tag.js';
import { attempt } from '../text/errors.js';
import type { SessionRecord } from './record.js';

/** The three lines that shell/call.sh reads. Installed wrappers read them too, so add only further lines. */
export function wrapperSettings(record: SessionRecord, mode: CallMode, group: string | undefined): string {
  const { agent, caps } = record;
  const tag = record.tagged ? sessionDigits(record.id) : '-';
  const witness = record.tagged && existsSync(`/proc/${agent.pid}`) ? `${agent.pid} ${agent.start}` : '- -';
  return `1 ${tag} ${witness} ${mode.name} ${caps.callMemory} ${caps.callTasks}\n${mode.helper}\n${group ?? ''}\n`;
}

/** `agents/PID` lets a shim find its agent's session without Node. shell/session.sh reads it. */
export function indexAgent(state: string, pid: number, line: string): boolean {
  return !!attempt(() => {
    ensureDirectory(join(state, 'agents'));
    replaceFile(join(state, 'agents', String(pid)), `${line}\n`);
    return true;
  });
}

export function unindexAgent(state: string, pid: number, id: string): void {
  const file = join(state, 'agents', String(pid));
  if (readText(file) === `${id}\n`) attempt(() => rmSync(file));
}

export function sweepAgentIndex(state: string): void {
  for (const name of attempt(() => readdirSync(join(state, 'agents'))) ?? []) {
    if (!processes.stat(Number(name))) attempt(() => rmSync(join(state, 'agents', name)));
  }
}
