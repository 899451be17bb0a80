// One call from start to end. The helper stays the command's parent, outside the call's cgroup, so that it outlives a
// command that a cap ends and can say why.
#pragma once

// Exits as the command does. If the call can't be supervised, this process becomes the command.
_Noreturn void run_call(char **command);
