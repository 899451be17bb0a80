#include "session.h"
#include "link.h"
#include "system.h"
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define CHANGE_TIME st_ctimespec
#else
#define CHANGE_TIME st_ctim
#endif

// A tag is the session's digits followed by seven for the call.
static const long long CALLS_PER_SESSION = 10000000;
// How long a supervisor that does not answer can hold up a call after an edit of the config.
enum { RENEWAL_MS = 2000 };

char *session_folder(void) { return JOIN(variable("BERTH_STATE"), "/sessions/", variable("BERTH_SESSION")); }

// Inside a sandbox's own pid namespace, this process's pid would name another one to the supervisor.
static bool shares_pids_with_agent(const Fields *settings) {
  if (!has(settings, KEY_agent_pid)) return true;
  char self[24] = "";
  if (readlink("/proc/self", self, sizeof self - 1) < 0 || to_number(self) != getpid()) return false;
  const char *agent = read_file(JOIN("/proc/", field(settings, KEY_agent_pid), "/stat"));
  return strstr(agent, JOIN(" ", field(settings, KEY_agent_start), " ")) != NULL;
}

static bool read_settings(Session *session) {
  session->settings = parse_fields(read_file(JOIN(session->folder, "/wrapper")));
  session->tag = number_field(session->settings, KEY_tag);
  // A kept process or a tmux pane still has the session's variables, but no longer its tag.
  if (session->tag && read_tag() / CALLS_PER_SESSION != session->tag) return false;
  // Where there is no tag, a multiplexer's own variable tells its pane.
  for (char **name = all_of(session->settings, KEY_pane_variable); *name; name++) {
    if (*variable(*name)) return false;
  }
  return session->settings->is_valid && shares_pids_with_agent(session->settings);
}

// src/base/config/stamp.ts makes the same text.
static const char *stamp_of(const char *path) {
  struct stat found;
  if (stat(path, &found) != 0) return "none";
  return JOIN(decimal((long long)(found.st_ino & 0xffffffff)), " ", decimal(found.st_size), " ",
              decimal(found.CHANGE_TIME.tv_sec), " ", decimal(found.CHANGE_TIME.tv_nsec));
}

// If the config has changed since the settings were made, asks for new ones. True if they are worth reading again.
static bool renew_settings(const Session *session) {
  const Fields *settings = session->settings;
  if (!has(settings, KEY_source) || equal(stamp_of(field(settings, KEY_source)), field(settings, KEY_stamp)))
    return false;
  Link link = {.address = field(settings, KEY_socket), .fd = -1};
  Deadline deadline = deadline_in(RENEWAL_MS);
  // The answer is not followed, so a sandboxed command gains nothing by replacing the socket.
  bool answered = send_request(&link, "call.settings", string_param("session", session->id), deadline) &&
                  next_answer(&link, deadline);
  hang_up(&link);
  return answered;
}

bool open_session(Session *session) {
  session->id = variable("BERTH_SESSION");
  session->folder = session_folder();
  return *session->id && read_settings(session) && (!renew_settings(session) || read_settings(session));
}

void give_port(const Session *session) {
  const char *before = JOIN(variable("BERTH_PORT"));
  // A port that Berth gave to some session is replaced. One that the user chose stays.
  bool is_inherited = fnmatch(field(session->settings, KEY_port_pattern), before, 0) == 0;
  for (char **name = all_of(session->settings, KEY_port_name); *name; name++) {
    if (!is_set(*name) || (is_inherited && equal(variable(*name), before)))
      set_variable(*name, field(session->settings, KEY_port));
  }
}

// An open file marks even a process whose variables are cleared, or hidden as those of Apple's programs are.
static void leave_open(Session *session, const char *path) {
  if (fcntl(MARK_DESCRIPTOR, F_GETFD) >= 0) return;
  int fd = open(path, O_RDONLY);
  if (fd < 0 || fd == MARK_DESCRIPTOR) return;
  dup2(fd, MARK_DESCRIPTOR);
  close(fd);
  session->has_mark = true;
}

void mark_call(Session *session, long long call, const char *call_file) {
  set_variable("BERTH_CALL", decimal(call));
  if (session->tag) write_tag(session->tag * CALLS_PER_SESSION + call);
  else leave_open(session, call_file);
}

void mark_session(Session *session) {
  if (!session->tag) leave_open(session, JOIN(session->folder, "/calls"));
}
