#include "twin.h"
#include "io.h"
#include "system.h"
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// No event tells one process that another has been stopped, unless it is the parent.
enum { LOOK_MS = 250, ANSWER_MS = 1000 };
// The launcher sends one byte: a signal's number, or one of these.
enum { FOLLOWS_AGENT = 254, RUNS_AGAIN = 255 };

static pid_t twin = -1;
static int line = -1;

static bool take_pending(int signal) {
  sigset_t set;
  if (sigpending(&set) != 0 || sigismember(&set, signal) != 1) return false;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return sigwait(&set, &signal) == 0;
}

static _Noreturn void watch(pid_t launcher, pid_t agent) {
  for (bool follows_agent = false;;) {
    if (!await_input(line, deadline_in(LOOK_MS))) {
      if (!examine(launcher).is_stopped) continue;
      if (!follows_agent) kill(agent, SIGSTOP);
      else if (!examine(agent).is_stopped) kill(launcher, SIGCONT);
      continue;
    }
    unsigned char message = 0;
    if (read(line, &message, 1) != 1) break;
    if (message >= FOLLOWS_AGENT) follows_agent = message == FOLLOWS_AGENT;
    else if (write(line, &(char){take_pending(message) ? 'y' : 'n'}, 1) != 1) break;
  }
  kill(agent, SIGKILL);
  _exit(0);
}

void start_twin(pid_t agent) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return;
  int launchers_end = own_descriptor(ends[0]), twins_end = own_descriptor(ends[1]);
  silence_socket(launchers_end);
  pid_t launcher = getpid();
  twin = fork();
  line = twin == 0 ? twins_end : launchers_end;
  close(twin == 0 ? launchers_end : twins_end);
  if (twin != 0) return;
  become_bystander();
  watch(launcher, agent);
}

void end_twin(void) {
  if (twin > 0 && kill(twin, SIGKILL) == 0) waitpid(twin, NULL, 0);
}

bool is_twin(pid_t pid) { return pid == twin; }

static bool tell(int message) { return twin > 0 && write(line, &(unsigned char){(unsigned char)message}, 1) == 1; }

bool reached_group(int signal, pid_t sender) {
  // The whole group was stopped, and then only the launcher was continued.
  bool was_left_stopped = twin > 0 && examine(twin).is_stopped && kill(twin, SIGCONT) == 0;
  char answer = 0;
  // An answer that came too late for its question is dropped.
  while (await_input(line, 0) && read(line, &answer, 1) == 1) continue;
  if (tell(signal) && await_input(line, deadline_in(ANSWER_MS)) && read(line, &answer, 1) == 1)
    return answer == 'y' && !was_left_stopped;
  // A terminal sends these to the group, and names no sender.
  return sender == 0 && (signal == SIGINT || signal == SIGQUIT || signal == SIGTSTP || signal == SIGWINCH);
}

void tell_twin_of_stop(bool follows_agent) { tell(follows_agent ? FOLLOWS_AGENT : RUNS_AGAIN); }
