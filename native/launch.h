// A session from its launch to its closing line. This file and launch.c are the same on every system.
#pragma once
#include "fields.h"

// Runs the agent's command as a session, and exits as the agent does.
_Noreturn void launch(const Fields *shim, char **command);
// The `berth` command that the shim names, with these words after it.
char **berth_command(const Fields *shim, char **words);
