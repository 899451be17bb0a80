// killall has no twin that only searches. It is run with signal 0 instead, and says whom it would have signalled.
import { constants } from 'node:os';
import { type CommandLine, hasFlag, optionsWithout, readCommandLine, type Syntax, signalNamed } from './options.js';
import {
  lines,
  NOT_PERMITTED,
  type Printed,
  type Search,
  type SignalResult,
  type Tools,
  type ToolVersion,
  withResult,
} from './tool.js';

const PSMISC: Syntax = {
  options: `e|exact I|ignore-case g|process-group y|younger-than= o|older-than= q|quiet r|regexp s|signal= u|user=
    v|verbose w|wait n|ns= Z|context=`.split(/\s+/),
  permutes: true,
  signalFlag: '-s',
  signalIn: signalNamed,
};

const BSD: Syntax = {
  options: 'c= e m q t= u= v z'.split(' '),
  permutes: false,
  signalIn: (word) => signalNamed(word.toUpperCase()),
};

/** `Killed node(12) with signal 0`, or `node(12): Operation not permitted`. A group is `pgid 12` or `-12`. */
const MATCH = /^(?:Killed (.*)\((?:pgid )?(\d+)\) with signal 0|(.*)\(-?(\d+)\): .*)$/;
const REMARK = /: no process found$|skipping partial match/;

/** A process, or with -g a process group. */
interface Match {
  name: string;
  id: number;
  pids: number[];
}

/** psmisc takes `-re` for `--regexp`, where getopt would see two letters. */
function isShortenedLongOption(word: string): boolean {
  return /^-[a-z]{2}/.test(word) && PSMISC.options.some((option) => option.includes(`|${word.slice(1)}`));
}

function membersOf(group: number, tools: Tools): number[] | undefined {
  return tools
    .capture('pgrep', ['-g', String(group)])
    ?.stdout.match(/\d+/g)
    ?.map(Number);
}

function findMatches(line: CommandLine, names: string[], tools: Tools): Match[] | undefined {
  const flags = optionsWithout(line, '-v', '-q', '-w');
  const printed = tools.capture('killall', [...flags, '-v', '-s', '0', '--', ...names]);
  if (!printed) return undefined;
  const matches: Match[] = [];
  for (const text of printed.stderr.split('\n').filter((one) => one && !REMARK.test(one))) {
    const [, signalledName, signalledId, refusedName, refusedId] = MATCH.exec(text) ?? [];
    const id = Number(signalledId ?? refusedId);
    // Any other line is about a mistake in the command, which killall will word itself.
    const pids = !id ? undefined : hasFlag(line, '-g') ? membersOf(id, tools) : [id];
    if (!pids) return undefined;
    matches.push({ name: signalledName ?? refusedName ?? '', id, pids });
  }
  return matches;
}

/** The matches of each name in turn. A process counts for the first name that it matches. */
function findByName(line: CommandLine, tools: Tools): Match[][] | undefined {
  const groups: Match[][] = [];
  // With -u there need be no name.
  for (const names of line.operands.length > 0 ? line.operands.map((name) => [name]) : [[]]) {
    const matches = findMatches(line, names, tools);
    if (!matches) return undefined;
    const earlier = new Set(groups.flat().map(({ id }) => id));
    groups.push(matches.filter(({ id }) => !earlier.has(id)));
  }
  return groups;
}

function reportPsmisc(line: CommandLine, groups: Match[][], results: ReadonlyMap<number, SignalResult>): Printed {
  const had = (result: SignalResult, matches: Match[]): boolean =>
    matches.some(({ pids }) => withResult(pids, results, result).length);
  const kind = hasFlag(line, '-g') ? 'pgid ' : '';
  const outcomes = groups
    .flat()
    .sort((a, b) => a.id - b.id)
    .flatMap((match) => {
      const { name, id } = match;
      if (!had('sent', [match])) return had('denied', [match]) ? [`${name}(${id}): ${NOT_PERMITTED}`] : [];
      return hasFlag(line, '-v') ? [`Killed ${name}(${kind}${id}) with signal ${constants.signals[line.signal]}`] : [];
    });
  const missing = line.operands.filter(
    (_, at) => !had('sent', groups[at] ?? []) && !had('left-alone', groups[at] ?? []),
  );
  const complaints = hasFlag(line, '-q') ? [] : missing.map((name) => `${name}: no process found`);
  const status = groups.every((matches) => had('sent', matches)) ? 0 : 1;
  return { status, stdout: '', stderr: lines([...outcomes, ...complaints]) };
}

export const psmiscKillall: ToolVersion = {
  tool: 'killall',
  recognisedBy: { args: ['-V'], output: /^killall \(PSmisc\)/ },
  search(args, tools): Search | undefined {
    const line = args.some(isShortenedLongOption) ? undefined : readCommandLine(args, PSMISC);
    const groups = line && findByName(line, tools);
    if (!line || !groups) return undefined;
    return {
      signal: line.signal,
      pids: groups.flat().flatMap(({ pids }) => pids),
      waits: hasFlag(line, '-w'),
      report: (results) => reportPsmisc(line, groups, results),
    };
  },
};

export const bsdKillall: ToolVersion = {
  tool: 'killall',
  recognisedBy: { args: ['-help'], output: /^usage: killall \[-delms/ },
  search(args, tools): Search | undefined {
    const line = readCommandLine(args, BSD);
    if (!line) return undefined;
    // Here -s only shows what would be done, as `kill -SIGNAL PID`.
    const printed = tools.capture('killall', ['-0', '-s', ...optionsWithout(line, '-v'), '--', ...line.operands]);
    if (!printed) return undefined;
    const pids = [...printed.stdout.matchAll(/^kill -.* (\d+)$/gm)].map(([, pid]) => Number(pid));
    const command = (pid: number): string => `kill -${line.signal.slice('SIG'.length).toLowerCase()} ${pid}`;
    const report: Search['report'] = (results): Printed => {
      const [tried, denied] = [withResult(pids, results, 'sent', 'denied'), withResult(pids, results, 'denied')];
      return {
        status: tried.length > 0 && denied.length === 0 ? 0 : 1,
        stdout: lines(hasFlag(line, '-v') ? tried.map(command) : []),
        stderr: printed.stderr + lines(denied.map((pid) => `killall: warning: ${command(pid)}: ${NOT_PERMITTED}`)),
      };
    };
    return { signal: line.signal, pids, report };
  },
};
