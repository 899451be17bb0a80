// The agent's process, for which the launcher stands in. agent.c does that with signals, and windows/ with a job.
#pragma once
#include "fields.h"
#include "io.h"

// Returns the agent's pid. If the agent can't be run, it says why, and its status is 126 or 127.
long long start_agent(char **command, const Fields *plan);
// True once the agent has ended. Otherwise it returns when `fd` has input, the deadline passes or a child ends.
bool await_agent(int fd, Deadline deadline);
// How the agent ended and what it used, as the parameters of a request.
const char *ending_params(void);
_Noreturn void exit_as_agent(void);
// Runs the command with no session. Where the system allows, this process becomes it.
_Noreturn void run_unsupervised(char **command, const Fields *plan);
