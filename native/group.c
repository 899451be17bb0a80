#include "group.h"
#include "io.h"
#include "system.h"
#include "variables.h"
#include <unistd.h>

static void put(const char *group, const char *file, const char *value) {
  if (*group) write_file(JOIN(group, "/", file), 0, value);
}

void limit_group(const char *group) {
  put(group, "memory.max", variable("berth_memory"));
  put(group, "memory.swap.max", "0");
  put(group, "pids.max", variable("berth_tasks"));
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

void thaw_group(const char *group) { put(group, "cgroup.freeze", "0"); }
