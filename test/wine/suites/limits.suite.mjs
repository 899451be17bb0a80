import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { actor, alive, Box, berth, fromPackage, NODE, PACKAGE, until } from './box.mjs';

const WINE = !!process.env.BERTH_TEST_WINE;
const [ACTIVE_PROCESS, JOB_MEMORY] = [0x8, 0x200];
const MESSAGE_JOB_MEMORY_LIMIT = '10';
const MIB = 2 ** 20;
const koffi = fromPackage('koffi');
const kernel32 = koffi.load('kernel32.dll');
// As winnt.h declares them, so that the offsets here owe nothing to Berth's own.
const Basic = koffi.struct({
  PerProcessUserTimeLimit: 'int64_t',
  PerJobUserTimeLimit: 'int64_t',
  LimitFlags: 'uint32_t',
  MinimumWorkingSetSize: 'size_t',
  MaximumWorkingSetSize: 'size_t',
  ActiveProcessLimit: 'uint32_t',
  Affinity: 'uintptr_t',
  PriorityClass: 'uint32_t',
  SchedulingClass: 'uint32_t',
});
const Extended = koffi.struct('Extended', {
  Basic,
  IoInfo: koffi.array('uint64_t', 6),
  ProcessMemoryLimit: 'size_t',
  JobMemoryLimit: 'size_t',
  PeakProcessMemoryUsed: 'size_t',
  PeakJobMemoryUsed: 'size_t',
});
const openJob = kernel32.func('void *OpenJobObjectW(uint32_t access, int inherit, str16 name)');
const query = kernel32.func('int QueryInformationJobObject(void *job, int kind, _Out_ Extended *, uint32_t, void *)');
const closeHandle = kernel32.func('int CloseHandle(void *handle)');

/** Wine answers the query with zeros, so there the structure that the job accepted is read instead. */
function limitsOf(box, session, call) {
  const name = `berth-${session}-${call}`;
  const job = openJob(0x4, 0, `Global\\${name}`);
  let limits = {};
  assert.ok(job && query(job, 9, limits, koffi.sizeof(Extended), null));
  closeHandle(job);
  if (WINE) limits = koffi.decode(readFileSync(box.path(`jobs/${name}`)), Extended);
  return { flags: limits.Basic.LimitFlags, tasks: limits.Basic.ActiveProcessLimit, memory: limits.JobMemoryLimit };
}

async function spiedBox(t) {
  const box = new Box(t);
  box.write('jobs/none', '');
  const spy = fileURLToPath(new URL('job-spy.cjs', import.meta.url));
  box.start([NODE, '--require', spy, join(PACKAGE, 'dist/supervisor.cjs'), 'berth-helper']);
  await until(async () => (await box.json('daemon', 'status')).responding);
  return box;
}

const call = (number, ...steps) => ['detach', actor(`wrapper${number}`, ['call', number], ...steps)];
const eventually = (check) => until(() => check() ?? true);

test('the jobs of a tree and of a call carry their limits, which never bind what is kept', async (t) => {
  const box = await spiedBox(t);
  const caps = ['--call-memory', '600M', '--call-tasks', '9', '--tree-memory', '2G', '--tree-tasks', '50'];
  const run = box.start(berth('run', ...caps, ...actor('agent', call(7, ['detach', actor('command')]))));
  const [agent, command] = [await box.pid('agent'), await box.pid('command')];
  const { id } = await box.session(agent);
  const flags = ACTIVE_PROCESS | JOB_MEMORY;
  await eventually(() => assert.deepEqual(limitsOf(box, id, 7), { flags, tasks: 9, memory: 600 * MIB }));
  // The ceiling and the reserve. The command is no agent, so it is under the ceiling and has no room of its own.
  const tree = await until(() => limitsOf(box, id, 0));
  assert.equal(tree.flags, flags);
  assert.ok(tree.memory >= 3072 * MIB && tree.memory < 3584 * MIB, `${tree.memory}`);
  assert.ok(tree.tasks >= 82 && tree.tasks < 90, `${tree.tasks}`);

  await box.json('keep', String(command));
  await eventually(() => assert.equal(limitsOf(box, id, 7).flags, 0));
  process.kill(agent, 'SIGKILL');
  await run.done;
  assert.equal(alive(command), true);
  assert.equal(limitsOf(box, id, 0).flags, 0);
});

test("a job's refusal stops that call alone, and is explained", async (t) => {
  const box = await spiedBox(t);
  const [refused, sibling] = [call(7, ['detach', actor('command')]), call(8, ['detach', actor('sibling')])];
  box.start(berth('run', '--call-memory', '600M', ...actor('agent', refused, sibling)));
  const [agent, command, other] = await Promise.all(['agent', 'command', 'sibling'].map((name) => box.pid(name)));
  const { id } = await box.session(agent);
  await until(() => limitsOf(box, id, 7).flags);
  box.write(`inject/berth-${id}-7`, MESSAGE_JOB_MEMORY_LIMIT);
  await until(() => !alive(command));
  assert.deepEqual([agent, other].filter(alive), [agent, other]);
  await until(async () => /capped .*the call's memory limit of 600 MiB/.test((await box.berth('log')).stdout));
});

test("the watchdog stops a helper at the tree's ceiling, and the agent lives", async (t) => {
  const box = new Box(t);
  const hog = ['detach', actor('hog', ['await', 'go'], ['allocate', 250])];
  box.start(berth('run', '--tree-memory', '250M', ...actor('agent', hog)));
  const agent = await box.pid('agent');
  const [{ pid }] = (await box.session(agent)).processes;
  assert.equal(alive(pid), true);
  box.write('go', '');
  await until(() => !alive(pid));
  assert.equal(alive(agent), true);
  assert.match((await box.berth('log')).stdout, /capped a helper of the agent .*the tree's memory limit of 250 MiB/);
});
