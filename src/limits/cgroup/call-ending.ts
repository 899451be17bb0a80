// The kernel can end a command before any supervisor knows, or while none runs. These statements have the helper read
// the counters itself. native/README.md describes the language.
import { shellQuote } from '../../text/printable.js';
import { explainingStatements } from '../explanation.js';
import { LEAST_LEFT, LEFT_FILES } from './left-files.js';

const CALL = '${berth_group}';
const TREE = `${CALL}/../..`;

/** The groups that can limit a call's memory, from the outermost in. */
const MEMORY_LIMITS = [
  { scope: 'total', group: `${TREE}/..` },
  { scope: 'tree', group: TREE },
  { scope: 'call', group: CALL },
] as const;

/** Each later finding replaces the earlier ones, so the innermost limit that was hit wins. */
function memoryStatements(): string[] {
  const scopes = MEMORY_LIMITS.flatMap(({ scope, group }) => [
    `counter berth_hits "${group}/memory.events.local" oom`,
    // A limit that can't be read is the bound that stands for the machine.
    `counter berth_limit "${group}/memory.max"`,
    'if ${berth_limit} 0 berth_hits=0',
    ...explainingStatements('unless ${berth_hits} 0', { kind: 'memory', scope }, group),
  ]);
  return [...explainingStatements('', { kind: 'memory', scope: 'machine' }, CALL), ...scopes];
}

/** Linux 6.1 counts a refused fork on the call that forked. 6.12 counts the tree's refusals on the tree alone. */
function taskStatements(treeTasks: number): string[] {
  return [
    `counter berth_most "${CALL}/pids.peak"`,
    'unless ${berth_refusals} 0 berth_scope=call',
    'unless ${berth_refusals} 0 unless ${berth_most} 0 if-less ${berth_most} ${berth_tasks} berth_scope=tree',
    // A small call that succeeded is taken for a bystander.
    `if \${berth_status} 0 if-less \${berth_most} ${Math.ceil(treeTasks / 4)} berth_tree_after=0`,
    "if ${berth_scope} '' if-less ${berth_tree_before} ${berth_tree_after} berth_scope=tree",
    ...explainingStatements('if ${berth_scope} call', { kind: 'tasks', scope: 'call' }, CALL),
    ...explainingStatements('if ${berth_scope} tree', { kind: 'tasks', scope: 'tree' }, TREE),
  ];
}

/** For the settings of a session whose calls get their groups in `site`. An ordinary call reads only a few counters. */
export function callEndingStatements(site: string, treeTasks: number): string[] {
  const block = (name: string, statements: string[]): string => `${name}=${shellQuote(statements.join('\n'))}`;
  return [
    `counter berth_tree_before ${shellQuote(`${site}/../pids.events.local`)} max`,
    block('berth_on_memory', memoryStatements()),
    block('berth_on_tasks', taskStatements(treeTasks)),
    block('berth_ending', [
      `counter berth_populated "${CALL}/cgroup.events" populated`,
      `counter berth_held "${CALL}/memory.current"`,
      `if-less ${LEAST_LEFT} \${berth_held} counter berth_held "${CALL}/memory.stat" shmem`,
      `if-less ${LEAST_LEFT} \${berth_held} berth_cap=${LEFT_FILES}`,
      `counter berth_kills "${CALL}/memory.events" oom_kill`,
      `counter berth_refusals "${CALL}/pids.events" max`,
      `counter berth_tree_after "${TREE}/pids.events.local" max`,
      'unless "${berth_refusals} ${berth_tree_after}" "0 ${berth_tree_before}" run "${berth_on_tasks}"',
      'unless ${berth_kills} 0 run "${berth_on_memory}"',
    ]),
  ];
}
