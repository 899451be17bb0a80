// Walks the descriptors of a process. A failure is thrown, since part of a list would pass for all of it.
import { askDescriptor, askProcessForList, entriesOf, failure, lastError, type Question } from './libsystem.js';
import { readRow } from './process-table.js';

const PROC_PIDLISTFDS = 1;
const LISTED = { size: 8, fd: 0, type: 4 } as const;
const CLOSED_MEANWHILE = ['ESRCH', 'EBADF', 'ENOTSOCK'];

/** A question about each descriptor of one type. */
export interface DescriptorQuestion extends Question {
  type: number;
  /** Set if it is usual for some to give no answer, as a revoked terminal or a file in a guarded folder does. */
  mayFail?: boolean;
}

function listDescriptors(pid: number): Buffer[] {
  const list = askProcessForList(pid, PROC_PIDLISTFDS);
  if (list) return entriesOf(list, LISTED.size);
  const code = lastError();
  // A process that has ended holds nothing, and what another user's holds is no business of Berth's.
  if (code === 'ESRCH' || (code === 'EPERM' && !readRow(pid)?.isOwn)) return [];
  throw failure('proc_pidinfo', code);
}

export function describeDescriptors(
  pid: number,
  question: DescriptorQuestion,
  only?: readonly number[],
): { fd: number; info: Buffer }[] {
  return listDescriptors(pid).flatMap((listed) => {
    const fd = listed.readInt32LE(LISTED.fd);
    if (listed.readUInt32LE(LISTED.type) !== question.type || (only && !only.includes(fd))) return [];
    const info = askDescriptor(pid, fd, question);
    if (info) return [{ fd, info }];
    const code = lastError();
    if (question.mayFail || CLOSED_MEANWHILE.includes(code ?? '')) return [];
    throw failure('proc_pidfdinfo', code);
  });
}
