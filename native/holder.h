// Keeps a text in memory where no file system does, as on macOS.
#pragma once
#include <sys/types.h>

// Serves standard input on the socket `name` in `folder`, until the agent or the socket goes. It closes standard output
// once it listens.
int hold(const char *folder, const char *name, pid_t agent);
// The whole text at `path`, which is a holder's socket or a file of this user's. Otherwise an empty string.
char *read_held(const char *path);
