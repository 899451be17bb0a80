/**
 * For the shell of an agent that waits for the end of a call's output, and not for the shell's exit. The helper fills
 * in the blanks, and leaves <holder> empty if no supervisor names the process.
 */
export const HELD_OUTPUT: string =
  'berth: the command has ended, but a background process<holder> kept its output open. That process runs on, and its further output goes to <file>.';
