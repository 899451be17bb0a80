import { type ChildProcess, spawn } from 'node:child_process';
import { killOwnChild } from '../ownership/reaper.js';
import { HELPER_NAME } from '../platform/anchor.js';
import { processes } from '../platform/processes.js';
import { attempt } from '../text/errors.js';

const RELAYED = ['HUP', 'INT', 'QUIT', 'TERM', 'USR1', 'USR2', 'ALRM', 'TSTP', 'WINCH'] as const;
type Relayed = (typeof RELAYED)[number];
const FROM_TERMINAL: readonly Relayed[] = ['INT', 'QUIT', 'TSTP', 'WINCH'];
/** A command that ends sooner than this never pays for the witness. */
const WITNESS_DELAY_MS = 25;
const WITNESS_ANSWER_MS = 1000;

// Asked for a signal's name, it answers "yes" if it has had that signal since it was last asked.
const WITNESS = `for name in ${RELAYED.join(' ')}; do trap "got_$name=yes woke=1" $name; done
echo ready
while :; do
  woke=
  if read -r name; then eval "echo \\$got_$name; got_$name="; else [ -n "$woke" ] || exit; fi
done`;

/**
 * The agent shares this process's group, so it gets the terminal's signals, and any sent to the group, by itself.
 * Passing those on would deliver them twice, and Node can't see who a signal was addressed to. A small shell in the same
 * group can: what reached it too was for the group.
 */
class Witness {
  #answers: ((answer: string | undefined) => void)[] = [];
  #ready = false;
  #lost = false;
  readonly #shell = attempt(() =>
    spawn('/bin/sh', ['-c', WITNESS, HELPER_NAME], { cwd: '/', env: {}, stdio: ['pipe', 'pipe', 'ignore'] }),
  );

  constructor() {
    const lost = (): void => {
      this.#lost = true;
      for (const answer of this.#answers.splice(0)) answer(undefined);
    };
    this.#shell?.on('error', lost).on('exit', lost);
    this.#shell?.stdin?.on('error', lost);
    const becomeReady = (): void => {
      this.#ready = true;
    };
    this.#shell?.stdout?.on('data', (data: Buffer) => {
      for (const line of data.toString().split('\n').slice(0, -1)) {
        // A signal from before the shell's start may be handled later in this very turn, and the shell never had it.
        if (line === 'ready') setImmediate(becomeReady);
        else this.#answers.shift()?.(line);
      }
    });
  }

  /** Undefined if it can't tell. */
  async saw(name: Relayed): Promise<boolean | undefined> {
    if (!this.#ready || this.#lost) return undefined;
    this.#shell?.stdin?.write(`${name}\n`);
    const answer = await new Promise<string | undefined>((resolve) => {
      this.#answers.push(resolve);
      setTimeout(() => resolve(undefined), WITNESS_ANSWER_MS).unref();
    });
    return answer === undefined ? undefined : answer === 'yes';
  }

  dismiss(): void {
    killOwnChild(this.#shell);
  }
}

/** Makes this process stand for the agent in signals and job control. Call it just before the spawn, so that none is lost. */
export function relaySignals(agent: () => ChildProcess | undefined): () => void {
  let witness: Witness | undefined;
  let askedToStop = false;
  const inForeground = (): boolean => processes.stat(process.pid)?.terminal === 'foreground';
  const agentIsStopped = (): boolean => !!processes.stat(agent()?.pid ?? 0)?.stopped;

  // The shell waits on this process, so it sees a stopped job only if this one stops too. An agent that a tool stops
  // by pid would be continued by pid, and nobody would then continue this one.
  function followAgent(): void {
    if (!agentIsStopped() || !(askedToStop || processes.stat(process.pid)?.terminal !== 'none')) return;
    askedToStop = false;
    process.kill(process.pid, 'SIGSTOP');
    if (agentIsStopped()) agent()?.kill('SIGCONT');
  }

  async function relay(name: Relayed): Promise<void> {
    askedToStop ||= name === 'TSTP';
    const forGroup = (await witness?.saw(name)) ?? (FROM_TERMINAL.includes(name) && inForeground());
    if (!forGroup) agent()?.kill(`SIG${name}`);
    if (name === 'TSTP') followAgent();
  }

  const handlerOf = (name: Relayed): [string, () => void] => [`SIG${name}`, (): void => void relay(name)];
  const handlers = RELAYED.filter((name) => name !== 'TSTP').map(handlerOf);
  handlers.push(['SIGCHLD', followAgent]);
  for (const [signal, handler] of handlers) process.on(signal, handler);

  // Ctrl-Z can stop a child before its exec, and Node waits for that exec without handling anything. So during a spawn
  // the signal has its default effect on this process too, or the user's shell would never get the terminal back.
  const onSuspend = handlerOf('TSTP');
  queueMicrotask(() => process.on(...onSuspend));
  const timer = setTimeout(() => {
    process.off(...onSuspend);
    witness = new Witness();
    process.on(...onSuspend);
  }, WITNESS_DELAY_MS);

  return (): void => {
    clearTimeout(timer);
    process.off(...onSuspend);
    witness?.dismiss();
    for (const [signal, handler] of handlers) process.off(signal, handler);
  };
}
