#include "group.h"
#include "caps.h"
#include "io.h"
#include "system.h"
#include <fcntl.h>
#include <unistd.h>

static void put(const char *group, const char *file, const char *value) {
  if (*group) write_file(JOIN(group, "/", file), 0, value);
}

void limit_group(const char *group, const Fields *settings) {
  put(group, "memory.max", field(settings, KEY_memory));
  // Memory and swap have no common limit, so the supervisor watches their sum.
  put(group, "memory.swap.max", field(settings, KEY_memory));
  // If the kernel killed only the largest process, the call's later steps would run on with half of their input.
  put(group, "memory.oom.group", "1");
  put(group, "pids.max", field(settings, KEY_tasks));
}

pid_t fork_in_group(const char *group) {
  // Moving a running process stalls it for about 16 ms, and starting it in place does not.
  pid_t child = *group ? fork_into(group) : -1;
  if (child >= 0) return child;
  // A seccomp filter can refuse that, and so does a tree at its task limit. Neither refuses a move.
  child = fork();
  if (child <= 0) put(group, "cgroup.procs", "0");
  return child;
}

int watch_refused_forks(const char *group) {
  return *group ? own_descriptor(open(JOIN(group, "/pids.events"), O_RDONLY)) : -1;
}

bool kill_at_task_cap(const char *group, int watch) {
  // Reading the file also makes poll() wait for its next change.
  char events[32] = "";
  if (watch < 0 || pread(watch, events, sizeof events - 1, 0) <= 0 || starts_with(events, "max 0")) return false;
  // A call that never reached its own cap was refused because of another call, which the supervisor will find.
  if (read_counter(group, "pids.peak", "") < read_counter(group, "pids.max", "")) return false;
  put(group, "cgroup.kill", "1");
  return true;
}

void thaw_group(const char *group) { put(group, "cgroup.freeze", "0"); }
