// The kernel can end a command before any supervisor knows, or while none runs. So the helper reads the counters of the
// call's cgroup itself, and words a cap from the sentences in the session's settings.
#pragma once
#include "fields.h"

typedef struct {
  // As in the call's file: `KIND SCOPE LIMIT PEAK`, or `left-files`. Empty if no cap fired.
  const char *cap;
  const char *explanation;
} Finding;

// The number after `key` in one of a group's files, or 0.
long long read_counter(const char *group, const char *file, const char *key);
// How many forks the kernel has refused the call's whole tree.
long long tree_refusals(const char *group);
Finding find_kernel_cap(const Fields *settings, const char *group, long long tree_refusals_before, int status);
