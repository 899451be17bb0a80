// Agents start a call's shell as the leader of a process group, and scripts count on that: `kill -- -$$`. The helper
// has taken that place, so the command gets a group of its own, which is tied to the helper's life.
#pragma once
#include <stdbool.h>
#include <sys/types.h>

// False unless the helper leads a group, and false in a job of an interactive shell, which controls that group.
bool may_pass_leadership(void);
// Both sides of the fork call this with what fork() returned, so that neither has to wait for the other.
void pass_leadership(pid_t child);
// From now on, a SIGKILL that ends the helper ends the command's group too, as it would have without the helper.
void tie_group(pid_t group, bool by_kernel);
void untie_group(void);
// The kernel hangs up on a group with a stopped member once no member has a parent in another group of the session, as
// when the shell that started the agent exits. While the command is stopped, the helper is that parent.
void step_aside(void);
void step_back(void);
