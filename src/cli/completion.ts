import { Argument, type Command } from 'commander';
import { printable } from '../system/printable.js';
import { resolveWords } from '../view/completion/resolve.js';
import { SCRIPTS } from '../view/completion/scripts.js';
import { print } from './output.js';

/** bash puts an offer on the command line unquoted. */
const SAFE_WORD = /^[\p{L}\p{M}\p{N}_.,@+=-]+$/u;

async function complete(program: Command, shell: string, words: string[]): Promise<void> {
  const wanted = await resolveWords(program, words);
  print(wanted.kind === 'command' ? `command ${wanted.at}` : wanted.kind);
  if (wanted.kind !== 'words') return;
  // zsh and fish have their own ways of matching, and bash has none.
  const typed = shell === 'bash' ? (words.at(-1)?.replace(/^=$/, '') ?? '') : '';
  for (const [value, description] of wanted.offers) {
    const word = (wanted.prefix ?? '') + value;
    if (SAFE_WORD.test(word) && word.startsWith(typed))
      print(description ? `${word}\t${printable(description)}` : word);
  }
}

export function registerCompletion(program: Command): void {
  program
    .command('completion')
    .description('print the completion script for a shell')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .addHelpText(
      'after',
      `
To install it:
  bash  add to ~/.bashrc:                eval "$(berth completion bash)"
  zsh   add to ~/.zshrc, after compinit: eval "$(berth completion zsh)"
  fish  berth completion fish > ~/.config/fish/completions/berth.fish`,
    )
    .action((shell: string) => print(SCRIPTS[shell] ?? ''));
  program
    .command('__complete', { hidden: true })
    .argument('<shell>')
    .argument('[words...]')
    .passThroughOptions()
    .action((shell: string, words: string[]) => complete(program, shell, words));
}
