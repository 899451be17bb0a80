import { type ChildProcess, spawn } from 'node:child_process';
import { join } from 'node:path';
import type { Probes } from '../../daemons/probes.js';
import { errorCode } from '../../system/errors.js';
import { ensureDirectory } from '../../system/files.js';
import { systemPath } from '../../system/host.js';
import { shellQuote } from '../../system/printable.js';
import type { Failure } from '../answer.js';
import { TraceReader } from '../freshness/trace.js';
import type { Variables } from '../request.js';
import { END, type Shell } from '../shells/shell.js';
import { AnswerReader, type Exported } from './answer.js';
import { makePipes, readPipe } from './pipes.js';
import type { ProbeTarget } from './target.js';

/** What runs at the first prompt may wait for a terminal that it never gets. The start-up files' answer then stands. */
const PROMPT_MS = 3000;

export interface Run {
  target: ProbeTarget;
  shell: Shell;
  rescue: boolean;
  probes: Probes;
  /** Aborts at the deadline. */
  signal: AbortSignal;
}

export interface Outcome {
  exported: Exported | undefined;
  trace: TraceReader;
  failure: Failure | undefined;
  defersLoading: boolean;
}

/** Its own session keeps the shell from every terminal, and nothing that it prints is read. */
function startShell({ target, shell, rescue }: Run, marks: Variables, answer: string, trace: string): ChildProcess {
  const { args, argv0, env } = shell.invoke({ answer, trace, rescue, env: target.base });
  const feed = rescue && shell.rescueByInput;
  const child = spawn(target.shell, args, {
    argv0: argv0 ?? target.shell,
    cwd: target.cwd,
    env: { ...target.base, ...env, ...marks },
    stdio: [feed ? 'pipe' : 'ignore', 'ignore', 'ignore'],
    detached: true,
  });
  child.stdin?.on('error', () => {}).end(`/usr/bin/env -0 ${END}=early >> ${shellQuote(answer)}\n`);
  return child;
}

/** Starts the shell once. It returns at the end marker, not when the shell's children let go of the pipes. */
export async function runShell(run: Run): Promise<Outcome> {
  const { target, probes, signal } = run;
  const probe = probes.begin();
  const directory = join(probes.directory, probe.id);
  const answerPath = join(directory, 'answer');
  const tracePath = join(directory, 'trace');
  const answer = new AnswerReader();
  const trace = new TraceReader(target.base.HOME);
  const stopReading: (() => void)[] = [];
  let failure: Failure | undefined;
  let promptTimer: NodeJS.Timeout | undefined;
  try {
    ensureDirectory(directory);
    await makePipes([answerPath, tracePath], systemPath, signal);
    signal.throwIfAborted();
    failure = await new Promise<Failure | undefined>((settle) => {
      const take = (chunk: Buffer): void => {
        answer.push(chunk);
        if (answer.final || answer.overflowed) settle(undefined);
        else if (answer.beforePrompt) promptTimer ??= setTimeout(() => settle(undefined), PROMPT_MS);
      };
      stopReading.push(readPipe(answerPath, take));
      stopReading.push(readPipe(tracePath, (chunk) => trace.push(chunk)));
      signal.addEventListener('abort', () => settle({ cause: 'timeout' }));
      const child = probes.start(probe, (marks) => startShell(run, marks, answerPath, tracePath));
      child.on('error', (error) => settle({ cause: 'start', code: errorCode(error) }));
      child.on('exit', (status, killedBy) => settle({ cause: 'left', code: killedBy ?? `status ${status}` }));
    });
  } catch (error) {
    const cause = stopReading.length === 2 ? 'start' : 'pipes';
    failure = signal.aborted ? { cause: 'timeout' } : { cause, code: errorCode(error) };
  }
  for (const stop of stopReading) stop();
  clearTimeout(promptTimer);
  probes.removePipes(probe.id);
  probes.stop(probe, answer.exported?.values);
  if (answer.overflowed) failure = { cause: 'overflow' };
  const { exported, final, beforePrompt } = answer;
  return { exported, trace, failure: final || beforePrompt ? undefined : failure, defersLoading: beforePrompt };
}
