#include "session.h"
#include "io.h"
#include "statements.h"
#include "system.h"
#include "variables.h"
#include "words.h"
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

// A tag is the session's digits followed by seven for the call.
static const long long CALLS_PER_SESSION = 10000000;
// The words on the first line of the settings.
enum { VERSION, TAG, AGENT_PID, AGENT_START, UNUSED_MODE, MEMORY, TASKS, FIELD_COUNT };

char *session_folder(void) { return JOIN(variable("BERTH_STATE"), "/sessions/", variable("BERTH_SESSION")); }

// Inside a sandbox's own pid namespace, this process's pid would name another one to the supervisor.
static bool shares_pids_with(const char *agent_pid, const char *agent_start) {
  if (equal(agent_pid, "-")) return true;
  char self[24] = "";
  if (readlink("/proc/self", self, sizeof self - 1) < 0 || to_number(self) != getpid()) return false;
  return strstr(read_file(JOIN("/proc/", agent_pid, "/stat")), JOIN(" ", agent_start, " ")) != NULL;
}

// Returns the statements in the session's settings, or NULL if this process is not the session's.
static const char *read_settings(Session *session) {
  char *rest = JOIN(read_file(JOIN(session->folder, "/wrapper")));
  List fields = {0};
  if (!read_plain_words(strsep(&rest, "\n"), &fields) || fields.count < FIELD_COUNT) return NULL;
  strsep(&rest, "\n");
  session->group = strsep(&rest, "\n");
  if (!rest || !equal(fields.items[VERSION], "1")) return NULL;

  session->tag = to_number(fields.items[TAG]);
  // A kept process or a tmux pane still has the session's variables, but no longer its tag.
  if (session->tag && read_tag() / CALLS_PER_SESSION != session->tag) return NULL;
  if (!shares_pids_with(fields.items[AGENT_PID], fields.items[AGENT_START])) return NULL;
  set_variable("berth_memory", fields.items[MEMORY]);
  set_variable("berth_tasks", fields.items[TASKS]);
  return rest;
}

bool open_session(Session *session) {
  if (!*variable("BERTH_SESSION")) return false;
  session->folder = session_folder();
  const char *statements = read_settings(session);
  if (statements) run_statements(statements, NULL);
  return statements != NULL;
}

// Codex passes none of Berth's variables to an MCP server. The tag still names its session, and so does its parent.
static const char *marked_session(const char *state) {
  long long digits = read_tag() / CALLS_PER_SESSION;
  if (digits == 0) return line_after(read_file(JOIN(state, "/agents/", decimal(getppid()))), "");
  const char *id = "";
  for (; digits > 0; digits /= 36) id = JOIN(copy(&"0123456789abcdefghijklmnopqrstuvwxyz"[digits % 36], 1), id);
  return id;
}

const char *own_session(const char *state) {
  const char *id = *variable("BERTH_SESSION") ? variable("BERTH_SESSION") : marked_session(state);
  Session session = {.folder = JOIN(state, "/sessions/", id)};
  return read_settings(&session) ? id : "";
}

// An open file marks even a process whose variables are cleared, or hidden as those of Apple's programs are.
static void leave_open(const char *path) {
  if (fcntl(MARK_DESCRIPTOR, F_GETFD) >= 0) return;
  int fd = open(path, O_RDONLY);
  if (fd < 0 || fd == MARK_DESCRIPTOR) return;
  dup2(fd, MARK_DESCRIPTOR);
  close(fd);
  set_variable("berth_marked", "yes");
}

void mark_call(const Session *session, long long call, const char *call_file) {
  set_variable("BERTH_CALL", decimal(call));
  if (session->tag) write_tag(session->tag * CALLS_PER_SESSION + call);
  else leave_open(call_file);
}

void mark_session(const Session *session) {
  if (!session->tag) leave_open(JOIN(session->folder, "/calls"));
}
