#include "relay.h"
#include "command.h"
#include "group.h"
#include "io.h"
#include "process-group.h"
#include "system.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const int RELAYED[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

// A signal handler can reach only globals. `running` is zero once the command's pid is free for reuse.
static volatile sig_atomic_t running, leads_group, stopped, wake_writer;
static sigset_t ignored;

typedef enum { INSIDE_CALL, OUTSIDE_CALL, UNKNOWN } Sender;

// Where the two share a process group, the command's `kill 0` reaches the helper too. That must not be taken for the
// agent's interrupt.
static Sender locate(pid_t sender) {
  if (sender == running) return INSIDE_CALL;
  if (sender == 0 || sender == getppid()) return OUTSIDE_CALL;
  pid_t group = getpgid(sender);
  if (group == running || group == getpid()) return INSIDE_CALL;
  if (leads_group) return OUTSIDE_CALL;
  return group < 0 || group == getpgrp() ? UNKNOWN : OUTSIDE_CALL;
}

static void relay(int signal, siginfo_t *details, void *context) {
  (void)context;
  if (!running) return;
  int saved = errno;
  Sender sender = locate(details->si_pid);
  bool asks_to_stop = signal == SIGHUP || signal == SIGINT || signal == SIGTERM;
  if (asks_to_stop && sender == OUTSIDE_CALL && !sigismember(&ignored, signal)) stopped = true;
  bool was_typed = (signal == SIGINT || signal == SIGQUIT) && is_from_terminal(details);
  // An agent sends these to the group that it started the call in, of which the helper is now the only member.
  bool is_for_group = leads_group && (asks_to_stop || signal == SIGQUIT);
  if (sender != INSIDE_CALL && (leads_group || !was_typed)) kill(is_for_group ? -running : running, signal);
  errno = saved;
}

static void wake(int signal) {
  (void)signal;
  int saved = errno;
  // A full pipe wakes the reader just as well.
  if (write(wake_writer, "", 1) < 0) errno = saved;
}

static bool open_wake_pipe(Child *child) {
  int ends[2];
  if (!open_pipe(ends)) return false;
  child->wake_fd = ends[0];
  wake_writer = ends[1];
  return fcntl(child->wake_fd, F_SETFL, O_NONBLOCK) == 0 && fcntl(wake_writer, F_SETFL, O_NONBLOCK) == 0;
}

bool start_child(char **command, const char *group, bool scoped, const Copier *copier, Child *child) {
  if (!open_wake_pipe(child)) return false;
  // A signal that comes before the handlers are in place waits for them.
  sigset_t all, inherited;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &inherited);
  leads_group = child->leads_group = may_pass_leadership();
  child->pid = fork_in_group(group);
  if (child->pid >= 0 && child->leads_group) pass_leadership(child->pid);
  if (child->pid <= 0) sigprocmask(SIG_SETMASK, &inherited, NULL);
  if (child->pid < 0) return false;
  // The helper itself stays outside the scope, where the command can't signal it.
  if (child->pid == 0 && scoped && scope_signals()) set_variable("BERTH_SIGNAL_SCOPE", "call");
  if (child->pid == 0) write_to_copier(copier);
  if (child->pid == 0) exec_command(command);
  close_command_ends(copier);

  running = child->pid;
  sigemptyset(&ignored);
  for (size_t at = 0; at < sizeof RELAYED / sizeof *RELAYED; at++) {
    struct sigaction before, handler = {.sa_sigaction = relay, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (sigaction(RELAYED[at], &handler, &before) == 0 && before.sa_handler == SIG_IGN)
      sigaddset(&ignored, RELAYED[at]);
  }
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = wake, .sa_flags = SA_RESTART}, NULL);
  sigprocmask(SIG_UNBLOCK, &all, NULL);
  return true;
}

bool has_ended(const Child *child, int *ending) {
  char wakings[64];
  while (read(child->wake_fd, wakings, sizeof wakings) == sizeof wakings) continue;
  pid_t changed = waitpid(child->pid, ending, WNOHANG | WUNTRACED);
  if (changed == 0) return false;
  if (changed > 0 && WIFSTOPPED(*ending)) {
    // Without the helper the kernel would have dropped this signal, since no shell is there to resume the group.
    if (child->leads_group && WSTOPSIG(*ending) == SIGTSTP) kill(-child->pid, SIGCONT);
    return false;
  }
  running = 0;
  return true;
}

bool was_stopped(void) { return stopped; }

void die_by(int signal) {
  forbid_core_dump();
  sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  kill(getpid(), signal);
}
