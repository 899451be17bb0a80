#include "system.h"
#include "io.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static char *argument_area;
static size_t argument_size;

void find_arguments(int count, char **words) {
  argument_area = words[0];
  for (int at = 0; at < count && words[at] == words[0] + argument_size; at++) argument_size += strlen(words[at]) + 1;
}

void retitle(const char *title) {
  // strncpy fills the rest with zeros.
  if (argument_size > 0) strncpy(argument_area, title, argument_size - 1);
  rename_process(title);
}

void become_bystander(void) {
  retitle(BYSTANDER_NAME);
  // Where the arguments are shorter than the title, it runs on into the variables, which lie right behind them.
  if (argument_size > 0) memcpy(argument_area, BYSTANDER_NAME, sizeof BYSTANDER_NAME);
  close(STDERR_FILENO);
}

#ifdef __linux__
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// NOLINTNEXTLINE(performance-no-int-to-ptr): getauxval gives every kind of value as a number.
const char *own_path(void) { return (const char *)getauxval(AT_EXECFN); }

void rename_process(const char *name) { prctl(PR_SET_NAME, name); }

// It runs for as long as a session does, so it takes no memory.
ProcessState examine(pid_t pid) {
  char path[32], line[128] = "";
  (void)snprintf(path, sizeof path, "/proc/%d/stat", pid);
  int fd = open(path, O_RDONLY);
  // The line is `PID (NAME) STATE PARENT ...`, and only the name can hold a bracket.
  const char *after = fd >= 0 && read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
  if (fd >= 0) close(fd);
  if (!after || strlen(after) < 4) return (ProcessState){0};
  return (ProcessState){.parent = (pid_t)strtol(after + 4, NULL, 10), .is_stopped = after[2] == 'T'};
}

void die_with_parent(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(128 + SIGKILL);
}

bool was_sent(const siginfo_t *signal) { return signal->si_code <= 0; }

void silence_socket(int socket) { (void)socket; }

bool is_own_peer(int socket) {
  struct ucred peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 && peer.uid == geteuid();
}

// The tag is the soft limit on file locks, which Linux has not enforced since 2.4.
long long read_tag(void) {
  struct rlimit limit;
  return getrlimit(RLIMIT_LOCKS, &limit) == 0 && limit.rlim_cur < LLONG_MAX ? (long long)limit.rlim_cur : 0;
}

void write_tag(long long tag) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_LOCKS, &limit) != 0) return;
  limit.rlim_cur = (rlim_t)tag;
  setrlimit(RLIMIT_LOCKS, &limit);
}

pid_t fork_into(const char *group) {
  // This is `struct clone_args`, spelled out because the headers of older systems lack it or its last field.
  enum { CLONE3 = 435, INTO_CGROUP_BIT = 33 };
  struct {
    uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls, set_tid, set_tid_size, cgroup;
  } request = {.flags = 1ULL << INTO_CGROUP_BIT, .exit_signal = SIGCHLD};
  int fd = open(group, O_RDONLY);
  if (fd < 0) return -1;
  request.cgroup = (uint64_t)fd;
  pid_t child = (pid_t)syscall(CLONE3, &request, sizeof request);
  close(fd);
  return child;
}

bool close_from(int lowest) {
  enum { CLOSE_RANGE = 436 };
  return syscall(CLOSE_RANGE, lowest, UINT_MAX, 0) == 0;
}

bool is_from_terminal(const siginfo_t *signal) { return signal->si_code == SI_KERNEL; }

static int tripwire[2] = {-1, -1};

// Each end of a pipe is set to announce its events with SIGKILL. The kernel closes one first, which is an event on the
// other.
bool kill_at_exit(pid_t process_group) {
  bool armed = pipe(tripwire) == 0;
  for (int end = 0; armed && end < 2; end++) {
    int fd = tripwire[end] = own_descriptor(tripwire[end]);
    armed = !fcntl(fd, F_SETOWN, -process_group) && !fcntl(fd, F_SETSIG, SIGKILL) && !fcntl(fd, F_SETFL, O_ASYNC);
  }
  return armed;
}

void cancel_kill_at_exit(void) {
  for (int end = 0; end < 2; end++) fcntl(tripwire[end], F_SETFL, 0);
}

// A limit would not stop a dump that goes to a pipe, as systemd-coredump's does.
void forbid_core_dump(void) { prctl(PR_SET_DUMPABLE, 0); }

int watch_arrivals(const int *descriptors, int count) {
  int watch = own_descriptor(epoll_create1(0));
  for (const int *fd = descriptors; fd < descriptors + count; fd++) {
    if (*fd >= 0) epoll_ctl(watch, EPOLL_CTL_ADD, *fd, &(struct epoll_event){.events = EPOLLIN, .data.fd = *fd});
  }
  return watch;
}

int next_arrival(int watch) {
  struct epoll_event event;
  while (epoll_wait(watch, &event, 1, -1) < 1) {
    if (errno != EINTR) return -1;
  }
  return event.data.fd;
}

void forget_arrivals(int watch, int fd) { epoll_ctl(watch, EPOLL_CTL_DEL, fd, NULL); }

bool scope_signals(void) {
  // This is Landlock's `struct landlock_ruleset_attr` of Linux 6.12. An older kernel refuses its last field.
  enum { CREATE_RULESET = 444, RESTRICT_SELF = 446, SCOPE_SIGNAL = 2 };
  struct {
    uint64_t handled_access_fs, handled_access_net, scoped;
  } rules = {.scoped = SCOPE_SIGNAL};
  int fd = (int)syscall(CREATE_RULESET, &rules, sizeof rules, 0);
  if (fd < 0) return false;
  bool is_scoped = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(RESTRICT_SELF, fd, 0) == 0;
  close(fd);
  return is_scoped;
}

#else
#include <libproc.h>
#include <mach-o/dyld.h>
#include <sys/event.h>
#include <sys/proc.h>

const char *own_path(void) {
  static char path[PATH_MAX];
  uint32_t size = sizeof path;
  return _NSGetExecutablePath(path, &size) == 0 ? path : "";
}

void rename_process(const char *name) { (void)name; }

ProcessState examine(pid_t pid) {
  struct proc_bsdshortinfo info;
  if (proc_pidinfo(pid, PROC_PIDT_SHORTBSDINFO, 0, &info, sizeof info) != sizeof info) return (ProcessState){0};
  return (ProcessState){.parent = (pid_t)info.pbsi_ppid, .is_stopped = info.pbsi_status == SSTOP};
}

void die_with_parent(pid_t parent) { (void)parent; }

bool was_sent(const siginfo_t *signal) { return signal->si_pid != 0; }

void silence_socket(int socket) { setsockopt(socket, SOL_SOCKET, SO_NOSIGPIPE, &(int){1}, sizeof(int)); }

bool is_own_peer(int socket) {
  uid_t user;
  gid_t group;
  return getpeereid(socket, &user, &group) == 0 && user == geteuid();
}

long long read_tag(void) { return 0; }

void write_tag(long long tag) { (void)tag; }

pid_t fork_into(const char *group) {
  (void)group;
  return -1;
}

bool close_from(int lowest) {
  (void)lowest;
  return false;
}

// macOS names a sender for these too, so the helper goes by whether it is in a terminal's foreground.
bool is_from_terminal(const siginfo_t *signal) { return signal->si_pid != getppid() && tcgetpgrp(0) == getpgrp(); }

bool kill_at_exit(pid_t process_group) {
  (void)process_group;
  return false;
}

void cancel_kill_at_exit(void) {}

void forbid_core_dump(void) { setrlimit(RLIMIT_CORE, &(struct rlimit){0}); }

static void change_watch(int watch, int fd, uint16_t change) {
  kevent(watch, &(struct kevent){.ident = (uintptr_t)fd, .filter = EVFILT_READ, .flags = change}, 1, NULL, 0, NULL);
}

int watch_arrivals(const int *descriptors, int count) {
  int watch = kqueue();
  for (const int *fd = descriptors; fd < descriptors + count; fd++) {
    if (*fd >= 0) change_watch(watch, *fd, EV_ADD);
  }
  return watch;
}

int next_arrival(int watch) {
  struct kevent event;
  while (kevent(watch, NULL, 0, &event, 1, NULL) < 1) {
    if (errno != EINTR) return -1;
  }
  return (int)event.ident;
}

void forget_arrivals(int watch, int fd) { change_watch(watch, fd, EV_DELETE); }

bool scope_signals(void) { return false; }
#endif
