#include "process-group.h"
#include "io.h"
#include "system.h"
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int terminal = -1;
static pid_t sentinel = -1;
// The process group that the helper has left for the length of a pause.
static pid_t shared_group;

bool may_pass_leadership(void) {
  if (getpgrp() != getpid()) return false;
  terminal = own_descriptor(open("/dev/tty", O_RDONLY | O_NONBLOCK));
  return terminal < 0 || getsid(0) == getpid();
}

void pass_leadership(pid_t child) {
  setpgid(child, child);
  if (child == 0 && terminal >= 0) tcsetpgrp(terminal, getpid());
}

void step_aside(void) {
  // The group of a session's leader is an orphan already, and so can't become one.
  if (shared_group || getpgrp() == getpid() || getpgrp() == getsid(0)) return;
  shared_group = getpgrp();
  setpgid(0, 0);
}

void step_back(void) {
  if (shared_group) setpgid(0, shared_group);
  shared_group = 0;
}

// The sentinel is a process outside both groups. It waits for the end of a pipe that only the helper writes to.
static void start_sentinel(pid_t group) {
  int ends[2];
  if (!open_pipe(ends)) return;
  sentinel = fork();
  if (sentinel >= 0) setpgid(sentinel, sentinel);
  if (sentinel != 0) return;
  // It has inherited handlers that would pass signals on to the command.
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  become_bystander();
  close(ends[1]);
  char byte;
  if (read(ends[0], &byte, 1) == 0) kill(-group, SIGKILL);
  _exit(0);
}

void tie_group(pid_t group, bool by_kernel) {
  if (!by_kernel || !kill_at_exit(group)) start_sentinel(group);
}

void untie_group(void) {
  cancel_kill_at_exit();
  if (sentinel > 0 && kill(sentinel, SIGKILL) == 0) waitpid(sentinel, NULL, 0);
}
