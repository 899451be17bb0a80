// Stands in for the command towards the agent: signals go to the command, and its ending comes back.
#pragma once
#include "output.h"
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
  pid_t pid;
  // Whether it has a process group of its own.
  bool leads_group;
  // Becomes readable when the command may have ended.
  int wake_fd;
} Child;

// False if there can be no further process. The caller must then become the command itself.
// A `scoped` command can signal only what it starts, where the system can see to that.
bool start_child(char **command, const char *group, bool scoped, const Copier *copier, Child *child);
// Does not wait. `ending` is set as by waitpid.
bool has_ended(const Child *child, int *ending);
// Whether someone outside the call asked it to stop.
bool was_stopped(void);
// Ends this process by the signal that ended the command.
void die_by(int signal);
