import { promisify } from 'node:util';
import { koffi } from '../native.js';
import type { Identity } from '../types.js';
import {
  closeHandle,
  ERROR,
  filled,
  type Handle,
  inheritableCopy,
  kernel32,
  lastError,
  pointerAt,
  SELF,
} from './api.js';
import { resolveCommand } from './find-command.js';
import { readStat } from './inspect.js';
import { Job } from './job.js';
import { encodeBlock, type Variables } from './variables.js';

const createProcess = kernel32(
  'int CreateProcessW(str16 file, void *line, void *a, void *b, int inherit, uint32_t flags, void *variables, str16 cwd, void *startup, void *result)',
);
const getStdHandle = kernel32('intptr_t GetStdHandle(int which)');
const startAttributes = kernel32(
  'int InitializeProcThreadAttributeList(void *list, uint32_t count, uint32_t flags, void *size)',
);
const setAttribute = kernel32(
  'int UpdateProcThreadAttribute(void *list, uint32_t flags, size_t kind, void *value, size_t size, void *a, void *b)',
);
const getExitCode = kernel32('int GetExitCodeProcess(intptr_t process, void *status)');

/** The variables are UTF-16, and the start-up structure is the extended one. */
const FLAGS = 0x400 | 0x8_0000;
const JOB_LIST = 0x2_000d;
const ATTRIBUTES_SIZE = 256;
const STARTUP = { size: 112, flags: 60, streams: 80, attributes: 104 } as const;
const USE_STANDARD_HANDLES = 0x100;
const STANDARD_STREAMS = [-10, -11, -12];
const INFINITE = 0xffff_ffff;
const CODES: Record<number, string> = {
  [ERROR.notFound]: 'ENOENT',
  [ERROR.noPath]: 'ENOENT',
  [ERROR.denied]: 'EACCES',
  [ERROR.tooLong]: 'E2BIG',
};

export interface Started {
  agent: Identity;
  /** Whether it is in its session's job. */
  contained: boolean;
  status: Promise<number>;
}

async function statusOf(handle: Handle): Promise<number> {
  const wait = koffi().load('kernel32.dll').func('uint32_t WaitForSingleObject(intptr_t handle, uint32_t ms)');
  await promisify(wait.async)(handle, INFINITE);
  return filled(4, (into) => getExitCode(handle, into))?.readInt32LE() ?? 1;
}

/** STARTUPINFOEX: this process's standard streams, and the job to be born in. */
function startupFor(streams: readonly Handle[], job: Job | undefined): Buffer {
  const startup = Buffer.alloc(STARTUP.size);
  startup.writeUInt32LE(STARTUP.size);
  startup.writeUInt32LE(USE_STANDARD_HANDLES, STARTUP.flags);
  for (const [fd, stream] of streams.entries()) startup.writeBigInt64LE(BigInt(stream), STARTUP.streams + 8 * fd);
  // The list points at its value, so neither can be memory that the collector may free.
  const [attributes, jobs] = [koffi().alloc('uint8_t', ATTRIBUTES_SIZE), koffi().alloc('intptr_t', 1)];
  koffi().encode(jobs, 'intptr_t', job?.handle ?? 0);
  startAttributes(attributes, 1, 0, BigUint64Array.of(BigInt(ATTRIBUTES_SIZE)));
  if (job) setAttribute(attributes, 0, JOB_LIST, jobs, 8, null, null);
  startup.writeBigUInt64LE(koffi().address(attributes), STARTUP.attributes);
  return startup;
}

/**
 * Starts an agent on this process's console, and in its session's job from its first instruction. Node's own spawn
 * can't: its child either dies with this process or gets no console.
 */
export function startAgent(argv: readonly string[], env: Variables, session: string | undefined): Started {
  const { file, words } = resolveCommand(argv, env);
  const line = Buffer.from(`${[`"${file}"`, ...words].join(' ')}\0`, 'utf16le');
  const streams = STANDARD_STREAMS.map((which) => inheritableCopy(getStdHandle(which), SELF) ?? 0);
  const job = session ? Job.open({ session, call: 0 }) : undefined;
  job?.pin(SELF);
  const create = (inside: Job | undefined): Buffer | undefined =>
    filled(24, (into) =>
      createProcess(file, line, null, null, 1, FLAGS, encodeBlock(env), null, startupFor(streams, inside), into),
    );
  // A job that refuses the agent must not keep it from running.
  const contained = job && create(job);
  const result = contained ?? create(undefined);
  const error = lastError();
  for (const stream of streams) if (stream) closeHandle(stream);
  if (!result) throw Object.assign(new Error(`Windows error ${error}`), { code: CODES[error] ?? `error ${error}` });

  const [handle, thread, pid] = [pointerAt(result, 0), pointerAt(result, 8), result.readUInt32LE(16)];
  closeHandle(thread);
  return { agent: { pid, start: readStat(pid, handle)?.start ?? 0 }, contained: !!contained, status: statusOf(handle) };
}
