// The call's cgroup. Each function takes its path, which is empty where there are no cgroups.
#pragma once
#include "fields.h"
#include <sys/types.h>

void limit_group(const char *group, const Fields *settings);
// Like fork(), with the child in the group. If there can be no child, this process joins the group itself.
pid_t fork_in_group(const char *group);
// A descriptor that reports POLLPRI when the kernel refuses the group a fork, or -1.
int watch_refused_forks(const char *group);
// The kernel only refuses a fork, and the call would go on to its next step. True if the group was killed for one.
bool kill_at_task_cap(const char *group, int watch);
void thaw_group(const char *group);
