// Runs other programs. They inherit the signal dispositions that the helper was started with.
#pragma once
#include <stdbool.h>

// A closed pipe or a limit on file sizes must not end the helper, and it must be able to wait for its children.
void borrow_signals(void);
// Returns the reason, as an errno, if the program could not be started.
int try_exec(char **command);
// Fails as a shell does: with a message, and 127 or 126.
_Noreturn void exec_command(char **command);
// As a shell would set $?, from what waitpid gives.
int status_of(int ending);

typedef enum {
  // It shares nothing with this process, not even the terminal.
  STREAMS_NONE,
  STREAMS_ERROR,
  // It finds this process's standard output and error as descriptors 3 and 4.
  STREAMS_ASIDE,
} Streams;

// These run a program for Berth's own ends. NODE_OPTIONS is meant for the user's programs and may crash Berth's Node,
// so it travels as BERTH_NODE_OPTIONS.

// Gives the program this input, and returns its output. It is killed if it takes longer than it may.
const char *output_of(char **command, const char *input, Streams streams, long long milliseconds, int *status);
// Does not wait for it. Zero if it could not be started.
typedef long long Program;
Program start_program(char **command);
bool is_running(Program program);
