// The launcher can't catch KILL or STOP, and can't tell a signal for itself from one for its whole process group, which
// the agent has had already. Its twin can: a second process in that group, which watches it and blocks every signal.
#pragma once
#include <stdbool.h>
#include <sys/types.h>

// Call it with all signals blocked. From then on the agent dies, stops and goes on as the launcher does.
void start_twin(pid_t agent);
void end_twin(void);
bool is_twin(pid_t pid);
// Whether the whole group had the signal that the launcher has just had.
bool reached_group(int signal, pid_t sender);
// While the launcher is stopped only because the agent is, the twin continues it when the agent goes on.
void tell_twin_of_stop(bool follows_agent);
