// For a call, the helper on Windows only keeps the call's file. The supervisor then puts the call in a job.
//
//   berth-call start PID           prints the number of a new call that starts with PID, and " asks" if it must wait
//   berth-call wait NUMBER         returns when the call may start
//   berth-call end NUMBER STATUS   prints what the supervisor has to say, and records the end
//
// Git Bash starts the command itself: arguments that pass through a Windows program are rewritten on the way.
#include "system.h"
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <wchar.h>

enum { LONGEST_PATH = 4096, LONGEST_LINE = 8192, POLL_MS = 20 };
typedef wchar_t Path[LONGEST_PATH];

// `name` is a file in the session's folder, and may have %ld in it for the call's number.
static bool locate(Path path, const wchar_t *name, long call) {
  const wchar_t *state = _wgetenv(L"BERTH_STATE"), *session = _wgetenv(L"BERTH_SESSION");
  if (!state || !session || !*session) return false;
  int length = swprintf(path, LONGEST_PATH, L"%ls\\sessions\\%ls\\", state, session);
  return length > 0 && swprintf(path + length, (size_t)(LONGEST_PATH - length), name, call) > 0;
}

// Leaves in `line` the file's first line that starts with `start`, and returns what follows that, or NULL.
static char *find_line(const Path path, const char *start, char line[LONGEST_LINE]) {
  FILE *file = _wfopen(path, L"rb");
  if (!file) return NULL;
  bool found = false;
  while (!found && fgets(line, LONGEST_LINE, file)) found = strncmp(line, start, strlen(start)) == 0;
  fclose(file);
  return found ? line + strlen(start) : NULL;
}

// How long the supervisor has to answer a call that asks whether it may start. With 0, calls do not ask.
static long read_patience(void) {
  Path settings;
  char line[LONGEST_LINE];
  const char *value = locate(settings, L"wrapper", 0) ? find_line(settings, "patience=", line) : NULL;
  return value ? strtol(value, NULL, 10) : 0;
}

// The supervisor adds `go` to the call's file, and before that perhaps `wait MILLISECONDS ITS_PID EXPLANATION`.
static int await_turn(long call) {
  Path record;
  if (!locate(record, L"calls\\%ld", call)) return 1;
  ULONGLONG deadline = GetTickCount64() + (ULONGLONG)read_patience();
  HANDLE supervisor = NULL;
  for (char line[LONGEST_LINE]; GetTickCount64() < deadline; Sleep(POLL_MS)) {
    if (find_line(record, "go\n", line)) return 0;
    char *rest = supervisor ? NULL : find_line(record, "wait ", line);
    if (rest) {
      deadline = GetTickCount64() + strtoull(rest, &rest, 10);
      supervisor = OpenProcess(SYNCHRONIZE, FALSE, strtoul(rest, &rest, 10));
      fputs(rest + strspn(rest, " "), stderr);
      if (!supervisor) break;
    }
    if (supervisor && WaitForSingleObject(supervisor, 0) != WAIT_TIMEOUT) break;
  }
  // The next supervisor must not take this call for one that still waits.
  FILE *file = _wfopen(record, L"ab");
  return !file || fputs("go\n", file) < 0 || fclose(file) != 0;
}

static int start(long pid) {
  Path path;
  bool asks = read_patience() > 0;
  // An earlier call may have had this pid, and still own a server.
  for (long call = pid; locate(path, L"calls\\%ld", call); call++) {
    int fd = _wopen(path, _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
    if (fd < 0 && errno == EEXIST) continue;
    FILE *file = fd < 0 ? NULL : _fdopen(fd, "wb");
    if (!file || fprintf(file, "start %ld\n%s", pid, asks ? "ask\n" : "") < 0 || fclose(file) != 0) break;
    return printf("%ld%s", call, asks ? " asks" : "") < 0;
  }
  return 1;
}

// Prints the rest of each line that starts with `start`, and tells whether there was one.
static bool print_lines(const Path path, const char *start) {
  static bool has_printed;
  FILE *file = _wfopen(path, L"rb");
  if (!file) return false;
  bool found = false;
  for (char line[LONGEST_LINE]; fgets(line, sizeof line, file);) {
    if (strncmp(line, start, strlen(start)) != 0) continue;
    // The command's last line may be unfinished.
    fprintf(stderr, "%s%s", has_printed ? "" : "\n", line + strlen(start));
    found = has_printed = true;
  }
  fclose(file);
  return found;
}

static int end(long call, long status) {
  Path record, shared, taken;
  if (!locate(record, L"calls\\%ld", call) || !locate(shared, L"messages", 0)) return 1;
  // Renaming lets only one of several calls that end together have the messages.
  if (locate(taken, L"messages.%ld", call) && _wrename(shared, taken) == 0) {
    print_lines(taken, "");
    _wremove(taken);
  }
  bool told = print_lines(record, "say ");
  FILE *file = _wfopen(record, L"ab");
  if (file && fprintf(file, "end %ld%s\n", status, told ? " told" : "") > 0 && fclose(file) == 0) return 0;
  // The supervisor takes a file with no end for a call that the agent killed, and stops what that call left running.
  _wremove(record);
  return 1;
}

int keep_call_file(int count, char **words) {
  if (count == 3 && strcmp(words[1], "start") == 0) return start(strtol(words[2], NULL, 10));
  if (count == 3 && strcmp(words[1], "wait") == 0) return await_turn(strtol(words[2], NULL, 10));
  if (count == 4 && strcmp(words[1], "end") == 0) return end(strtol(words[2], NULL, 10), strtol(words[3], NULL, 10));
  fputs("berth: berth-call is Berth's own. To run a command as a call, use $BERTH_SHELL.\n", stderr);
  return 2;
}
