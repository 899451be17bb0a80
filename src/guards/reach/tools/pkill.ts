// pgrep is the same program as pkill, and takes the same flags to choose processes. Both lists of options leave out
// -F, since a pid file makes it a kill by pid.
import { constants } from 'node:os';
import { hasFlag, optionsWithout, readCommandLine, type Syntax, signalNamed } from './options.js';
import { lines, NOT_PERMITTED, type Printed, type Search, type Tools, type ToolVersion, withResult } from './tool.js';

const PROCPS: Syntax = {
  options: `signal= e|echo c|count f|full g|pgroup= G|group= i|ignore-case n|newest o|oldest O|older= P|parent=
    s|session= t|terminal= u|euid= U|uid= x|exact r|runstates= A|ignore-ancestors H|require-handler inverse cgroup= ns=
    nslist= env=`.split(/\s+/),
  permutes: true,
  signalFlag: '--signal',
  signalIn: (word) => signalNamed(word.toUpperCase()),
};

const BSD: Syntax = {
  options: 'G= P= U= a f g= i l n o t= u= v x'.split(' '),
  permutes: false,
  signalIn: (word, position) => (position === 0 ? signalNamed(word.toUpperCase()) : undefined),
};

interface Found {
  /** The names by pid. A name is empty unless pgrep was asked for it. */
  names: Map<number, string>;
  warnings: string;
}

function pgrep(flags: string[], operands: string[], tools: Tools): Found | undefined {
  const printed = tools.capture('pgrep', [...flags, '--', ...operands]);
  // A status above 1 means a mistake in the command, which pkill will word itself.
  if (!printed || printed.status > 1) return undefined;
  const rows = [...printed.stdout.matchAll(/^(\d+) ?(.*)$/gm)];
  const names = new Map(rows.map(([, pid, name = '']) => [Number(pid), name]));
  if (!flags.includes('-n') || !tools.standIn.some((pid) => names.has(pid))) {
    return { names, warnings: printed.stderr.replaceAll('pgrep', 'pkill') };
  }
  // The stand-in is newer than the process that was meant.
  const withoutNewest = flags.filter((flag) => flag !== '-n');
  const all = pgrep(withoutNewest, operands, tools);
  const newest = all && tools.newestOf([...all.names.keys()].filter((pid) => !tools.standIn.includes(pid)));
  return all && { ...all, names: new Map([...all.names].filter(([pid]) => pid === newest)) };
}

export const procpsPkill: ToolVersion = {
  tool: 'pkill',
  recognisedBy: { args: ['-V'], output: /^pkill from procps/ },
  search(args, tools): Search | undefined {
    const line = readCommandLine(args, PROCPS);
    if (!line) return undefined;
    // With -H, which processes match depends on the signal.
    const signalFlags = hasFlag(line, '-H') ? ['--signal', line.signal] : [];
    const found = pgrep(['-l', ...signalFlags, ...optionsWithout(line, '-e', '-c')], line.operands, tools);
    if (!found) return undefined;
    const pids = [...found.names.keys()];
    const report: Search['report'] = (results): Printed => {
      const [sent, denied] = [withResult(pids, results, 'sent'), withResult(pids, results, 'denied')];
      const echoes = hasFlag(line, '-e') ? sent.map((pid) => `${found.names.get(pid)} killed (pid ${pid})`) : [];
      const count = hasFlag(line, '-c') ? [String(sent.length + denied.length)] : [];
      return {
        status: sent.length > 0 ? 0 : 1,
        stdout: lines([...echoes, ...count]),
        stderr: found.warnings + lines(denied.map((pid) => `pkill: killing pid ${pid} failed: ${NOT_PERMITTED}`)),
      };
    };
    return { signal: line.signal, pids, report };
  },
};

export const bsdPkill: ToolVersion = {
  tool: 'pkill',
  recognisedBy: { args: ['-V'], output: /^usage: pkill \[-signal\] \[-ILf/m },
  search(args, tools): Search | undefined {
    const line = readCommandLine(args, BSD);
    const found = line && pgrep(optionsWithout(line, '-l'), line.operands, tools);
    if (!line || !found) return undefined;
    const pids = [...found.names.keys()];
    const report: Search['report'] = (results): Printed => {
      const tried = withResult(pids, results, 'sent', 'denied');
      const isVerbose = hasFlag(line, '-l');
      const isEmpty = isVerbose && !pids.some((pid) => results.has(pid));
      const failures = withResult(pids, results, 'denied').map(
        (pid) => `pkill: signalling pid ${pid}: ${NOT_PERMITTED}`,
      );
      return {
        status: withResult(pids, results, 'sent').length > 0 ? 0 : 1,
        stdout: lines(isVerbose ? tried.map((pid) => `kill -${constants.signals[line.signal]} ${pid}`) : []),
        stderr: found.warnings + lines(isEmpty ? ['No matching processes belonging to you were found'] : failures),
      };
    };
    return { signal: line.signal, pids, report };
  },
};
