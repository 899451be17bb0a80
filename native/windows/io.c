// The part of ../io.h that a launch needs.
#include "../io.h"
#include "../text.h"
#include "system.h"
#include <aclapi.h>
#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_VALUE = 32768, BUSY_MS = 2000 };

wchar_t *to_wide(const char *text) {
  int length = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
  wchar_t *wide = allocate((size_t)(length + 1) * sizeof *wide);
  MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, length);
  return wide;
}

char *from_wide(const wchar_t *wide) {
  int length = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
  char *text = allocate((size_t)length + 1);
  WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, length, NULL, NULL);
  return text;
}

const char *variable(const char *name) {
  static wchar_t value[LONGEST_VALUE];
  DWORD length = GetEnvironmentVariableW(to_wide(name), value, LONGEST_VALUE);
  return length > 0 && length < LONGEST_VALUE ? from_wide(value) : "";
}

bool is_set(const char *name) { return GetEnvironmentVariableW(to_wide(name), NULL, 0) > 0; }

void set_variable(const char *name, const char *value) {
  SetEnvironmentVariableW(to_wide(name), value ? to_wide(value) : NULL);
}

char **all_variables(void) {
  List entries = {0};
  for (wchar_t *entry = GetEnvironmentStringsW(); entry && *entry; entry += wcslen(entry) + 1)
    list_add(&entries, from_wide(entry));
  return entries.items;
}

const char *current_directory(void) { return from_wide(_wgetcwd(NULL, 0)); }

const char *pid_namespace(void) { return ""; }

static void *about_token(TOKEN_INFORMATION_CLASS kind) {
  enum { SIZE = 256 };
  void *answer = allocate(SIZE);
  HANDLE token;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return answer;
  GetTokenInformation(token, kind, answer, SIZE, &(DWORD){0});
  CloseHandle(token);
  return answer;
}

// An elevated terminal has a supervisor of its own.
const char *address_name(void) {
  return ((TOKEN_ELEVATION *)about_token(TokenElevation))->TokenIsElevated ? "address-elevated" : "address";
}

Deadline deadline_in(long long milliseconds) {
  return (Deadline)GetTickCount64() + (milliseconds < INT_MAX ? milliseconds : INT_MAX);
}

int milliseconds_until(Deadline deadline) {
  long long left = deadline - deadline_in(0);
  return left > 0 ? (int)left : 0;
}

// A pipe that blocks has no event to wait for. Most answers come within the first few looks.
bool await_input(int fd, Deadline deadline) {
  for (DWORD available = 0, looks = 0;; looks++) {
    if (!PeekNamedPipe((HANDLE)_get_osfhandle(fd), NULL, 0, NULL, &available, NULL) || available > 0) return true;
    if (!milliseconds_until(deadline)) return false;
    Sleep(looks < 100 ? 1 : 20);
  }
}

char *read_until(int fd, Deadline deadline, bool *is_whole) {
  Text text = {0};
  char chunk[4096];
  int count = -1;
  while (await_input(fd, deadline) && (count = _read(fd, chunk, sizeof chunk)) > 0)
    text_add(&text, chunk, (size_t)count);
  if (is_whole) *is_whole = count == 0;
  return text_string(&text);
}

// A request is smaller than a pipe's buffer, so this does not wait for the reader.
bool write_all(int fd, const char *bytes, size_t length, Deadline deadline) {
  (void)deadline;
  return _write(fd, bytes, (unsigned)length) == (int)length;
}

char *read_file(const char *path) {
  int fd = _wopen(to_wide(path), _O_RDONLY | _O_BINARY | _O_NOINHERIT);
  if (fd < 0) return "";
  char *text = read_until(fd, 0, NULL);
  _close(fd);
  return text;
}

void print(const char *text) {
  const wchar_t *wide = to_wide(text);
  if (!WriteConsoleW(GetStdHandle(STD_ERROR_HANDLE), wide, (DWORD)wcslen(wide), &(DWORD){0}, NULL))
    write_all(2, text, strlen(text), 0);
}

// Any user may make a pipe of any free name. What an elevated process makes belongs to Administrators.
static bool is_own(HANDLE pipe) {
  PSID owner = NULL, user = ((TOKEN_USER *)about_token(TokenUser))->User.Sid;
  PSID maker = ((TOKEN_OWNER *)about_token(TokenOwner))->Owner;
  PSECURITY_DESCRIPTOR all;
  if (GetSecurityInfo(pipe, SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION, &owner, NULL, NULL, NULL, &all)) return false;
  bool matches = owner && user && maker && (EqualSid(owner, user) || EqualSid(owner, maker));
  LocalFree(all);
  return matches;
}

int connect_to(const char *path) {
  const wchar_t *name = to_wide(path);
  // The server may learn who the client is, but not act as it.
  DWORD flags = SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION;
  for (Deadline deadline = deadline_in(BUSY_MS); milliseconds_until(deadline); Sleep(10)) {
    HANDLE pipe = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, flags, NULL);
    if (pipe == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PIPE_BUSY) continue;
    if (pipe == INVALID_HANDLE_VALUE) break;
    if (is_own(pipe)) return _open_osfhandle((intptr_t)pipe, _O_BINARY | _O_NOINHERIT);
    CloseHandle(pipe);
    break;
  }
  return -1;
}
