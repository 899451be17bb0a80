import { koffi } from '../native.js';
import { closeHandle, filled, type Handle, library, localFree, pointerAt, pointerFrom, SELF } from './api.js';
import { decodeBlock } from './variables.js';

const advapi32 = library('advapi32.dll');
const userenv = library('userenv.dll');
const openProcessToken = advapi32('int OpenProcessToken(intptr_t process, uint32_t access, void *token)');
const tokenInformation = advapi32(
  'int GetTokenInformation(intptr_t token, int kind, void *into, uint32_t size, void *needed)',
);
const sidToString = advapi32('int ConvertSidToStringSidW(intptr_t sid, void *text)');
const parseDescriptor = advapi32(
  'int ConvertStringSecurityDescriptorToSecurityDescriptorW(str16 text, uint32_t revision, void *descriptor, void *size)',
);
const setObjectSecurity = advapi32('int SetKernelObjectSecurity(intptr_t handle, uint32_t parts, intptr_t descriptor)');
const setFileSecurity = advapi32('int SetFileSecurityW(str16 path, uint32_t parts, intptr_t descriptor)');
const getSecurityInfo = advapi32(
  'uint32_t GetSecurityInfo(intptr_t handle, int kind, uint32_t parts, void *owner, void *group, void *dacl, void *sacl, void *descriptor)',
);
const createEnvironment = userenv('int CreateEnvironmentBlock(void *block, intptr_t token, int inherit)');
const destroyEnvironment = userenv('int DestroyEnvironmentBlock(intptr_t block)');

const TOKEN_QUERY_DUPLICATE_IMPERSONATE = 0x8 | 0x2 | 0x4;
const [TOKEN_USER, TOKEN_OWNER, TOKEN_ELEVATION] = [1, 4, 20];
const [OWNER_PART, DACL_PART] = [1, 4];
const SE_KERNEL_OBJECT = 6;

function withToken<T>(use: (token: Handle) => T): T {
  const token = pointerFrom((into) => openProcessToken(SELF, TOKEN_QUERY_DUPLICATE_IMPERSONATE, into));
  if (!token) throw new Error("Windows refused this process's own token");
  try {
    return use(token);
  } finally {
    closeHandle(token);
  }
}

function aboutToken(kind: number, size: number): Buffer | undefined {
  return withToken((token) => filled(size, (into) => tokenInformation(token, kind, into, size, Buffer.alloc(4))));
}

function textAt(address: number): string {
  return koffi().decode(BigInt(address), 'char16_t', -1);
}

function sidText(sid: number): string {
  const address = pointerFrom((into) => sidToString(sid, into));
  const text = address ? textAt(address) : '';
  if (address) localFree(address);
  return text;
}

function ownSid(kind: number): string {
  // The answer starts with a pointer into itself.
  const answer = aboutToken(kind, 256);
  return answer ? sidText(pointerAt(answer)) : '';
}

export function isElevated(): boolean {
  return !!aboutToken(TOKEN_ELEVATION, 4)?.readUInt32LE();
}

/** Whether this account made the object, if it says. What an elevated process makes belongs to Administrators. */
export function isOwn(handle: Handle): boolean | undefined {
  const owner = Buffer.alloc(8);
  const descriptor = pointerFrom(
    (into) => getSecurityInfo(handle, SE_KERNEL_OBJECT, OWNER_PART, owner, null, null, null, into) === 0,
  );
  if (!descriptor) return undefined;
  const sid = pointerAt(owner) ? sidText(pointerAt(owner)) : '';
  localFree(descriptor);
  return sid ? sid === ownSid(TOKEN_USER) || sid === ownSid(TOKEN_OWNER) : undefined;
}

function withAccessList(list: string, apply: (descriptor: number) => unknown): boolean {
  const descriptor = pointerFrom((into) => parseDescriptor(list, 1, into, null));
  const applied = !!descriptor && !!apply(descriptor);
  if (descriptor) localFree(descriptor);
  return applied;
}

/** Leaves this account as the only one that may open the file or pipe. */
export function reserveObject(handle: Handle): boolean {
  const list = `D:P(A;;FA;;;${ownSid(TOKEN_USER)})`;
  return withAccessList(list, (descriptor) => setObjectSecurity(handle, DACL_PART, descriptor));
}

/** The counterpart of mode 0700. What is made in the directory from now on inherits it. */
export function reserveDirectory(path: string): boolean {
  const list = `D:P(A;OICI;FA;;;${ownSid(TOKEN_USER)})(A;OICI;FA;;;SY)`;
  return withAccessList(list, (descriptor) => setFileSecurity(path, DACL_PART, descriptor));
}

/** What a new terminal would get: the registry's machine values, then the user's, expanded, with both PATHs joined. */
export function registryEnvironment(): Record<string, string> {
  const block = withToken((token) => pointerFrom((into) => createEnvironment(into, token, 0)));
  if (!block) throw new Error("Windows did not give the registry's environment");
  let text = '';
  for (let entry = textAt(block); entry; entry = textAt(block + 2 * text.length)) text += `${entry}\0`;
  destroyEnvironment(block);
  return decodeBlock(Buffer.from(text, 'utf16le'));
}
