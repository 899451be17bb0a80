// The call's cgroup. Each function takes its path, which is empty where there are no cgroups.
#pragma once
#include <sys/types.h>

// Gives it ${berth_memory} and ${berth_tasks} as its caps.
void limit_group(const char *group);
// Like fork(), with the child in the group. If there can be no child, this process joins the group itself.
pid_t fork_in_group(const char *group);
void thaw_group(const char *group);
