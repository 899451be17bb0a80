import { join } from 'node:path';
import type { Box } from '../support/box.js';
import { mergeJson, OPENCODE_CONFIG } from './subjects.js';

/** Makes each agent ask before it runs `touch`, in its own way. `question` is what its terminal UI then shows. */
export const ASKING = {
  codex: {
    question: 'Would you like to run',
    configure: (box: Box) =>
      box.write(join(box.home, '.codex/rules/ask.rules'), 'prefix_rule(pattern=["touch"], decision="prompt")\n'),
  },
  opencode: {
    question: 'Permission required',
    configure: (box: Box) =>
      mergeJson(box, OPENCODE_CONFIG, { permission: { bash: { '*': 'allow', 'touch *': 'ask' } } }),
  },
  pi: {
    question: 'May it touch?',
    configure: (box: Box) =>
      box.write(
        join(box.home, '.pi/agent/extensions/ask.js'),
        `export default (pi) => { pi.on('tool_call', async ({ input }, { ui }) => { if (input.command?.startsWith('touch')) await ui.confirm('May it touch?', ''); }) };`,
      ),
  },
  gemini: {
    question: 'Allow once',
    configure: (box: Box) =>
      box.write(
        join(box.home, '.gemini/policies/ask.toml'),
        '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch"\ndecision = "ask_user"\npriority = 900\n',
      ),
  },
};
