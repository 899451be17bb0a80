// ../agent.h, and the part of ../command.h that a launch needs. A command is a program's path, and then the pieces of
// its command line, which Berth has quoted already.
#include "../agent.h"
#include "../command.h"
#include "system.h"
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

enum { LOOK_MS = 200, PIPE_BYTES = 1 << 18 };

static const char *plain_line;
static HANDLE agent;
static DWORD agent_status;

void set_plain_line(const char *line) { plain_line = line; }

static const char *line_of(char **command) {
  const char *line = JOIN("\"", command[0], "\"");
  for (char **word = command + 1; *word; word++) line = JOIN(line, " ", *word);
  return line;
}

static HANDLE inheritable_copy(HANDLE handle, DWORD access) {
  HANDLE self = GetCurrentProcess(), copy = NULL;
  DuplicateHandle(self, handle, self, &copy, access, TRUE, access ? 0 : DUPLICATE_SAME_ACCESS);
  return copy;
}

// The child gets these three streams and no other of this process's, so that no supervisor holds the user's pipes open.
static PROCESS_INFORMATION create(const char *line, const HANDLE streams[3], DWORD flags) {
  static const DWORD STANDARD[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  HANDLE copies[3];
  for (int at = 0; at < 3; at++) SetHandleInformation(GetStdHandle(STANDARD[at]), HANDLE_FLAG_INHERIT, 0);
  for (int at = 0; at < 3; at++) copies[at] = streams[at] ? inheritable_copy(streams[at], 0) : NULL;
  STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
  startup.hStdInput = copies[0], startup.hStdOutput = copies[1], startup.hStdError = copies[2];
  PROCESS_INFORMATION made = {0};
  CreateProcessW(NULL, to_wide(line), NULL, NULL, TRUE, flags, NULL, NULL, &startup, &made);
  DWORD error = GetLastError();
  for (int at = 0; at < 3; at++) CloseHandle(copies[at]);
  SetLastError(error);
  return made;
}

static HANDLE create_for_berth(char **command, const HANDLE streams[3]) {
  // The Node that setup recorded may have been upgraded away.
  wchar_t node[MAX_PATH];
  bool is_lost = GetFileAttributesW(to_wide(command[0])) == INVALID_FILE_ATTRIBUTES;
  if (is_lost && SearchPathW(to_wide(variable("PATH")), L"node.exe", NULL, MAX_PATH, node, NULL))
    command[0] = from_wide(node);
  const char *options = is_set("NODE_OPTIONS") ? variable("NODE_OPTIONS") : NULL;
  set_variable("BERTH_NODE_OPTIONS", options);
  set_variable("NODE_OPTIONS", NULL);
  PROCESS_INFORMATION made = create(line_of(command), streams, CREATE_NO_WINDOW);
  set_variable("NODE_OPTIONS", options);
  set_variable("BERTH_NODE_OPTIONS", NULL);
  CloseHandle(made.hThread);
  return made.hProcess;
}

const char *output_of(char **command, const char *input, Streams streams, long long milliseconds, int *status) {
  HANDLE to[2], from[2];
  if (!CreatePipe(to, to + 1, NULL, PIPE_BYTES) || !CreatePipe(from, from + 1, NULL, 0)) return "";
  HANDLE child = create_for_berth(
      command, (HANDLE[]){to[0], from[1], streams == STREAMS_ERROR ? GetStdHandle(STD_ERROR_HANDLE) : NULL});
  CloseHandle(to[0]);
  CloseHandle(from[1]);
  WriteFile(to[1], input, (DWORD)strlen(input), &(DWORD){0}, NULL);
  CloseHandle(to[1]);
  Deadline deadline = deadline_in(milliseconds);
  int reader = _open_osfhandle((intptr_t)from[0], _O_BINARY | _O_NOINHERIT);
  const char *output = read_until(reader, deadline, NULL);
  _close(reader);
  DWORD ending = 1;
  if (WaitForSingleObject(child, (DWORD)milliseconds_until(deadline)) == WAIT_OBJECT_0)
    GetExitCodeProcess(child, &ending);
  else TerminateProcess(child, 1);
  CloseHandle(child);
  if (status) *status = (int)ending;
  return output;
}

Program start_program(char **command) { return (Program)create_for_berth(command, (HANDLE[3]){0}); }

bool is_running(Program program) {
  if (WaitForSingleObject((HANDLE)program, 0) == WAIT_TIMEOUT) return true;
  CloseHandle((HANDLE)program);
  return false;
}

// The console gives Ctrl-C and Ctrl-Break to the agent itself.
static BOOL WINAPI leave_to_agent(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

// This job closes when the launcher is terminated, and that ends the agent. What the agent starts is not in it.
static void tie_to_launcher(void) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
  HANDLE job = CreateJobObjectW(NULL, NULL);
  if (SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
    AssignProcessToJobObject(job, agent);
}

long long start_agent(char **command, const Fields *plan) {
  SetConsoleCtrlHandler(leave_to_agent, TRUE);
  HANDLE job = has(plan, KEY_job) ? CreateJobObjectW(NULL, to_wide(field(plan, KEY_job))) : NULL;
  // A job loses its name with its last handle, so its processes get one to keep, and to pass to their children.
  HANDLE pin = job ? inheritable_copy(job, SYNCHRONIZE) : NULL;
  HANDLE streams[] = {GetStdHandle(STD_INPUT_HANDLE), GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE)};
  PROCESS_INFORMATION made =
      create(plan->is_valid && has(plan, KEY_arg) ? line_of(command) : plain_line, streams, CREATE_SUSPENDED);
  DWORD error = GetLastError();
  CloseHandle(pin);
  agent = made.hProcess;
  if (!agent) {
    print(JOIN("berth: ", printable(command[0]), ": can't be run (error ", decimal(error),
               "). Check that it is installed.\n"));
    agent_status = error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND ? 127 : 126;
    return 0;
  }
  // A job that refuses the agent must not keep it from running.
  if (has(plan, KEY_job) && !AssignProcessToJobObject(job, agent))
    print("berth: this session could not join a job, so a process that detaches at once may be missed. Run `berth "
          "doctor`.\n");
  tie_to_launcher();
  ResumeThread(made.hThread);
  return made.dwProcessId;
}

bool await_agent(int fd, Deadline deadline) {
  while (agent && WaitForSingleObject(agent, LOOK_MS) == WAIT_TIMEOUT) {
    if (fd < 0 || await_input(fd, 0) || !milliseconds_until(deadline)) return false;
  }
  if (agent) GetExitCodeProcess(agent, &agent_status);
  SetConsoleCtrlHandler(leave_to_agent, FALSE);
  return true;
}

const char *ending_params(void) { return JOIN(",\"status\":", decimal(agent_status)); }

void exit_as_agent(void) { ExitProcess(agent_status); }

void run_unsupervised(char **command, const Fields *plan) {
  start_agent(command, plan);
  while (!await_agent(-1, 0)) continue;
  exit_as_agent();
}
