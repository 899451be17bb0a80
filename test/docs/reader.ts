// Follows a page as its reader would: types each command into a terminal, and compares what that shows.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { Box, LAB, need, which } from '../support/box.js';
import { Terminal } from '../support/terminal.js';
import { blocksIn, sectionOf } from './pages.js';

type Context = Parameters<typeof need>[0];
export interface Step {
  command: string;
  output: string;
}

/** The steps of each `console` block under a heading, or in the page's opening. */
export function transcriptsIn(page: string, heading?: string): Step[][] {
  const blocks = blocksIn(sectionOf(page, heading), 'console');
  if (blocks.length === 0) throw new Error(`${page} has no console block under "${heading}"`);
  return blocks.map((block) =>
    block
      .split(/^\$ /m)
      .slice(1)
      .map((step) => step.split('\n'))
      .map(([command, ...output]) => ({ command, output: output.join('\n') })),
  );
}

/** What may differ between the page and a run, each with the pattern that takes its place. */
const VARYING: [RegExp, string][] = [
  [/\.\.\./, '.*'],
  [/\/home\/ada/, '\\S+'],
  // A session's id has seven characters. Those in the manual hold a digit, which tells them from words.
  [/\b(?=[a-z\d]{0,6}\d)[a-z\d]{7}\b/, '[a-z\\d]{7}'],
  [/\b\d[\d.]*m?s\b/, '\\d[\\w.]*'],
  [/\b\d+M\b/, '\\S+'],
  [/\(\d+ processes\)/, '\\(\\d+ processes\\)'],
  [/\d\d+/, '\\d+'],
];

/** A line of only `...` stands for any number of lines. */
export function patternFor(output: string): RegExp {
  const token = new RegExp(`${VARYING.map(([from]) => `(${from.source})`).join('|')}|[^\\w ]`, 'g');
  const forToken = (text: string, ...groups: string[]) => VARYING.find((_, index) => groups[index])?.[1] ?? `\\${text}`;
  const lines = tidy(output).match(/.*\n/g) ?? [];
  return new RegExp(
    `^${lines.map((line) => (line === '...\n' ? '(.*\n)*' : line.replace(token, forToken))).join('')}$`,
  );
}

const tidy = (text: string) => (text.trim() ? `${text.trim().replace(/ +/g, ' ').replace(/ $/gm, '')}\n` : '');

/** A reader runs these again until they show what is expected. They change nothing. */
const ONLY_LOOKS = /^berth (ps|logs?|report|doctor|run -- psql)\b/;

export class Reader {
  readonly #terminal: Terminal;
  #commands = 0;

  /** Opens a terminal in the project, whose prompt shows the number of the next command and the last status. */
  constructor(context: Context, box: Box, cwd = box.path('../shop')) {
    const env = { PROMPT_COMMAND: 'PS1="<\\# $?> "' };
    // A page's own tmux commands must not reach the server that plays this terminal.
    const shell = ['-u', 'TMUX', '-u', 'TMUX_PANE', `TMUX_TMPDIR=${box.root}`, 'bash', '-i'];
    this.#terminal = new Terminal(context, box, shell, { cwd, env, columns: 250, rows: 200 });
  }

  async #run(command: string): Promise<{ status: number; output: string }> {
    const number = ++this.#commands;
    await this.#terminal.see(`<${number} `);
    // The kernel gives a shell's start time to a hundredth of a second, so Berth takes an edit that comes about as soon
    // for one that the shell has read. No person types that fast.
    if (number === 1) await sleep(100);
    await this.#terminal.enter(command);
    await this.#terminal.see(`<${number + 1} `);
    const screen = this.#terminal.tmux('capture-pane', '-p', '-J', '-S', '-');
    const [, output, status] = screen.match(new RegExp(`<${number} \\d+> .*\\n([^]*)<${number + 1} (\\d+)>`));
    return { status: Number(status), output: tidy(output) };
  }

  /** Runs a command that must succeed, whatever it prints. */
  type(command: string): Promise<void> {
    return this.follow([{ command, output: '...' }]);
  }

  async follow(steps: Step[], status = 0): Promise<void> {
    for (const { command, output } of steps) {
      const expected = { status, output: expect.stringMatching(patternFor(output)) };
      const run = () => this.#run(command);
      if (ONLY_LOOKS.test(command)) await expect.poll(run, { timeout: 60_000, interval: 250 }).toEqual(expected);
      else expect(await run(), command).toEqual(expected);
    }
  }
}

/** A machine with the manual's project: a git repository in `shop`, whose `npm run dev` starts a server. */
export async function shopBox(context: Context): Promise<Box> {
  const box = new Box();
  // The lab's npm comes last, for a machine whose own was installed beside a Node that the tests hide.
  box.env.PATH += delimiter + join(LAB, 'npm-10/bin');
  need(context, which('npm') ?? existsSync(join(LAB, 'npm-10/bin/npm')), 'npm');
  box.env.npm_config_update_notifier = 'false';
  box.write('../shop/package.json', JSON.stringify({ scripts: { dev: 'node server.js' } }));
  box.write(
    '../shop/server.js',
    `require('http').createServer((_, response) => response.end()).listen(process.env.BERTH_PORT ?? 0, function () {
      console.log('listening on port ' + this.address().port);
    });`,
  );
  const commit =
    'git init -q -b main && git add . && git -c user.name=Ada -c user.email=ada@example.com commit -qm Start';
  expect(await box.run(['sh', '-c', commit], { cwd: box.path('../shop') })).toMatchObject({ status: 0 });
  return box;
}
