// An agent that Berth did not launch lacks the login environment, so its shims fetch it for each call, without Node
// and without the supervisor. The call helper finds it at `variables` in the session's folder.
import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { finished } from 'node:stream/promises';
import { removeIfPossible, UNWRITABLE } from '../base/store/files.js';
import { packagedHelper } from '../system/call-helper.js';
import { BerthError, bestEffort, UNREACHABLE } from '../system/errors.js';
import { replaceFile } from '../system/files.js';
import { shortHash } from '../system/hash.js';
import { VERSION_LINE } from '../system/helper-fields.js';
import { memoryDirectory } from '../system/host.js';
import { processes } from '../system/processes.js';

const HOLDER_START_MS = 3000;
const ENTRY = 'variables';
/** What `berth env refresh` has changed since the session's start. Calls follow it after `variables`. */
const REFRESHED = 'refreshed';

function asFields(lines: string): string {
  return VERSION_LINE + (lines && `${lines}\n`);
}

/** Nothing if the entry is missing, or is a holder's socket and no link. */
function targetOf(entry: string): string | undefined {
  return bestEffort([...UNREACHABLE, 'EINVAL'], () => readlinkSync(entry));
}

export function hasEnvironment(directory: string): boolean {
  return existsSync(join(directory, ENTRY));
}

/** `lines` are the helper's fields. They never reach a disk: the entry is a link to a file in RAM, or else the socket of a small helper. */
export async function storeEnvironment(directory: string, lines: string, agent: number): Promise<void> {
  const text = asFields(lines);
  const memory = memoryDirectory?.();
  if (memory) linkFile(join(directory, ENTRY), text, agent, memory);
  else await startHolder(join(directory, ENTRY), text, agent);
  if (hasEnvironment(directory)) return;
  const next = "Start the agent with `berth run` or through Berth's launcher.";
  throw new BerthError('unavailable', `there is no place in memory for the login environment. ${next}`);
}

/** Replaces the last refresh's fields in one step. It throws an error with a code if that fails. */
export async function storeRefreshed(directory: string, lines: string, agent: number): Promise<void> {
  const text = asFields(lines);
  const entry = join(directory, REFRESHED);
  if (!lines && !existsSync(entry)) return;
  const memory = memoryDirectory?.();
  const linked = targetOf(entry);
  // The file's name holds the agent's pid, which may have changed since the link was made.
  if (memory && linked && dirname(linked) === memory) replaceFile(linked, text);
  else if (memory) linkFile(entry, text, agent, memory);
  else await replaceHolder(entry, text, agent);
  if (!existsSync(entry)) throw new BerthError('unavailable', 'there is no place in memory for the variables.');
}

/** Each holder has a socket of its own, and exits once that is removed. */
async function replaceHolder(entry: string, text: string, agent: number): Promise<void> {
  const previous = targetOf(entry);
  const socket = `${entry}-${Date.now()}`;
  await startHolder(socket, text, agent);
  if (!existsSync(socket)) throw new BerthError('unavailable', 'the helper that holds the variables did not start.');
  symlinkSync(socket, `${socket}.link`);
  renameSync(`${socket}.link`, entry);
  if (previous) rmSync(previous, { force: true });
}

export function forgetEnvironment(directory: string): void {
  for (const entry of [ENTRY, REFRESHED]) {
    const file = targetOf(join(directory, entry));
    if (file && basename(dirname(file)).startsWith('berth-memory')) removeIfPossible(file);
  }
}

function linkFile(entry: string, text: string, agent: number, memory: string): void {
  const realm = shortHash(processes.realm());
  // A session's end removes its file, unless no supervisor saw that end.
  for (const name of readdirSync(memory)) {
    const [owner, pid] = name.split('.');
    if (owner === realm && !processes.stat(Number(pid))) rmSync(join(memory, name), { force: true });
  }
  const file = join(memory, `${realm}.${agent}.${basename(dirname(entry))}.${basename(entry)}`);
  // The link comes first, so that the session's end always finds the file.
  bestEffort([...UNWRITABLE, 'EEXIST'], () => symlinkSync(file, entry));
  if (targetOf(entry) === file) replaceFile(file, text);
}

/** The holder closes its output once it listens. The caller looks for the socket, whatever happens here. */
async function startHolder(entry: string, text: string, agent: number): Promise<void> {
  const helper = packagedHelper();
  if (!helper) return;
  const argv = ['hold', dirname(entry), basename(entry), String(agent)];
  const holder = spawn(helper, argv, { cwd: '/', env: {}, detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
  holder.on('error', () => holder.stdout.destroy()).unref();
  holder.stdin.on('error', () => {}).end(text);
  await finished(holder.stdout.resume(), { signal: AbortSignal.timeout(HOLDER_START_MS) }).catch(() => {});
  holder.stdout.destroy();
}
