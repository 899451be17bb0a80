#include "agent.h"
#include "command.h"
#include "relay.h"
#include "system.h"
#include "twin.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// The bytes in one unit of `ru_maxrss`.
#ifdef __APPLE__
static const long long PEAK_MEMORY_UNIT = 1;
#else
static const long long PEAK_MEMORY_UNIT = 1024;
#endif

typedef struct {
  int signal;
  pid_t sender;
} Arrival;

static pid_t agent;
static int ending;
static struct rusage usage;
// A handler only writes to this pipe, and `await_agent` does the rest.
static int arrivals[2];
static struct sigaction before[NSIG];

static _Noreturn void exec_agent(char **command) {
  int reason = try_exec(command);
  const char *next = reason == E2BIG ? "Shorten its arguments or environment." : "Check that it is an executable file.";
  const char *problem = reason == ENOENT ? "command not found. Check the name, or run `berth env explain PATH`."
                                         : JOIN("can't be run (", strerror(reason), "). ", next);
  print(JOIN("berth: ", printable(command[0]), ": ", problem, "\n"));
  _exit(reason == ENOENT ? 127 : 126);
}

void run_unsupervised(char **command, const Fields *plan) {
  (void)plan;
  exec_agent(command);
}

static void note_arrival(int signal, siginfo_t *details, void *context) {
  (void)context;
  // A fault of the launcher's own would come again at once.
  bool is_fault = signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
  if (is_fault && !was_sent(details)) sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  int saved = errno;
  if (write(arrivals[1], &(Arrival){signal, details->si_pid}, sizeof(Arrival)) < 0) errno = saved;
}

long long start_agent(char **command, const Fields *plan) {
  (void)plan;
  // A signal that comes before the handlers are in place waits for them.
  sigset_t all, inherited;
  sigfillset(&all);
  if (!open_pipe(arrivals)) exec_agent(command);
  sigprocmask(SIG_SETMASK, &all, &inherited);
  pid_t launcher = getpid();
  agent = fork();
  if (agent == 0) die_with_parent(launcher);
  if (agent <= 0) {
    sigprocmask(SIG_SETMASK, &inherited, NULL);
    exec_agent(command);
  }
  struct sigaction handler = {.sa_sigaction = note_arrival, .sa_flags = SA_SIGINFO | SA_RESTART};
  for (int signal = 1; signal < NSIG; signal++) sigaction(signal, &handler, &before[signal]);
  for (int end = 0; end < 2; end++) fcntl(arrivals[end], F_SETFL, O_NONBLOCK);
  close_inherited(false);
  start_twin(agent);
  sigprocmask(SIG_UNBLOCK, &all, NULL);
  return agent;
}

static void pass_on(Arrival arrival) {
  static bool passed_a_stop;
  int signal = arrival.signal;
  // A write to a supervisor or a twin that has gone gives the launcher a SIGPIPE from itself.
  if (signal == SIGCHLD || arrival.sender == getpid()) return;
  bool had_it = reached_group(signal, arrival.sender) && getpgid(agent) == getpgrp();
  // A stop that was passed on may have overtaken the group's CONT.
  if (had_it && !(signal == SIGCONT && passed_a_stop)) return;
  if (arrival.sender == agent || is_twin(arrival.sender)) return;
  if (signal == SIGCONT || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU)
    passed_a_stop = signal != SIGCONT;
  kill(agent, signal);
}

// A shell waits for the launcher, so it sees a stopped job only if the launcher stops too.
static void stop_like_agent(int signal) {
  struct sigaction handler;
  tell_twin_of_stop(true);
  sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, &handler);
  kill(getpid(), signal);
  if (signal != SIGSTOP) sigaction(signal, &handler, NULL);
  tell_twin_of_stop(false);
}

bool await_agent(int fd, Deadline deadline) {
  struct pollfd events[] = {{.fd = arrivals[0], .events = POLLIN}, {.fd = fd, .events = POLLIN}};
  poll(events, 2, milliseconds_until(deadline));
  for (Arrival arrival; read(arrivals[0], &arrival, sizeof arrival) == sizeof arrival;) pass_on(arrival);
  if (wait4(agent, &ending, WNOHANG | WUNTRACED, &usage) == 0) return false;
  if (WIFSTOPPED(ending)) {
    stop_like_agent(WSTOPSIG(ending));
    return false;
  }
  end_twin();
  // From here on Ctrl-C ends the wait for the clean-up, which goes on in the supervisor.
  for (int signal = 1; signal < NSIG; signal++) sigaction(signal, &before[signal], NULL);
  return true;
}

static long long milliseconds_of(struct timeval time) { return time.tv_sec * 1000LL + time.tv_usec / 1000; }

const char *ending_params(void) {
  const char *how = WIFSIGNALED(ending) ? JOIN(",\"signal\":", decimal(WTERMSIG(ending)))
                                        : JOIN(",\"status\":", decimal(WEXITSTATUS(ending)));
  return JOIN(how, ",\"cpuMs\":", decimal(milliseconds_of(usage.ru_utime) + milliseconds_of(usage.ru_stime)),
              ",\"peakMemory\":", decimal(usage.ru_maxrss * PEAK_MEMORY_UNIT));
}

void exit_as_agent(void) {
  if (WIFSIGNALED(ending)) die_by(WTERMSIG(ending));
  _exit(status_of(ending));
}
