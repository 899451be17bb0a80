// Without -k, fuser prints all that it would with it. Only psmisc's is known here: the one in macOS has no -k.

import { signalNamed } from './options.js';
import { lines, NOT_PERMITTED, type Printed, type Search, type Tools, type ToolVersion, withResult } from './tool.js';

const LONG_OPTIONS = new Map(
  Object.entries({
    '--all': '-a',
    '--inode': '-I',
    '--ipv4': '-4',
    '--ipv6': '-6',
    '--ismountpoint': '-M',
    '--kill': '-k',
    '--mount': '-m',
    '--namespace': '-n',
    '--silent': '-s',
    '--user': '-u',
    '--verbose': '-v',
    '--writeonly': '-w',
  }),
);
/** The ACCESS column of -v. F is a file that is open for writing. */
const ACCESS = / ([fF.])[r.][c.][e.][m.] /g;

/** The words with one option in each, and in their order, since -n and -m apply to the names that follow them. */
function readWords(args: string[]): { words: string[]; signal: NodeJS.Signals } | undefined {
  const words: string[] = [];
  let signal: NodeJS.Signals | undefined = 'SIGKILL';
  for (const word of args.map((given) => LONG_OPTIONS.get(given) ?? given)) {
    if (!word.startsWith('-')) words.push(word);
    else if (/^-(?=.)[46acfIkmMsuvw]*n?$/.test(word)) words.push(...[...word.slice(1)].map((letter) => `-${letter}`));
    else signal = signalNamed(word.slice(1));
    if (!signal) return undefined;
  }
  return { words, signal };
}

function findUsers(words: string[], tools: Tools): number[] | undefined {
  const onlyWriters = words.includes('-w');
  const choosing = words.filter((word) => !['-k', '-s', '-a', '-u', '-v'].includes(word));
  const printed = tools.capture('fuser', onlyWriters ? ['-v', ...choosing] : choosing);
  if (!printed) return undefined;
  const pids = printed.stdout.match(/\d+/g)?.map(Number) ?? [];
  if (!onlyWriters) return pids;
  // The pids go to standard output, and the rest of each row to standard error.
  const modes = [...printed.stderr.matchAll(ACCESS)].map(([, mode]) => mode);
  return modes.length === pids.length ? pids.filter((_, at) => modes[at] === 'F') : undefined;
}

export const psmiscFuser: ToolVersion = {
  tool: 'fuser',
  recognisedBy: { args: ['-V'], output: /^fuser \(PSmisc\)/ },
  search(args, tools): Search | undefined {
    const line = readWords(args);
    const pids = line?.words.includes('-k') ? findUsers(line.words, tools) : undefined;
    if (!line || !pids) return undefined;
    const listing = line.words.filter((word) => word !== '-k');
    // The status says whether anything uses the files, whatever became of it.
    let status = 1;
    return {
      signal: line.signal,
      pids,
      announce(): void {
        status = tools.show('fuser', listing);
      },
      report(results): Printed {
        const failures = withResult(pids, results, 'denied').map(
          (pid) => `Could not kill process ${pid}: ${NOT_PERMITTED}`,
        );
        return { status, stdout: '', stderr: lines(failures) };
      },
    };
  },
};
