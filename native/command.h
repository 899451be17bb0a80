// Becomes another program, which inherits the signal dispositions that the helper was started with.
#pragma once

// A closed pipe or a limit on file sizes must not end the helper, and it must be able to wait for its children.
void borrow_signals(void);
// Returns the reason, as an errno, if the program could not be started.
int try_exec(char **command);
// Fails as a shell does: with a message, and 127 or 126.
_Noreturn void exec_command(char **command);
// Runs a command to its end, with no input and no output.
void run_quietly(char **command);
// Runs a command to its end, and returns its output. It has no input, and its errors are dropped. It gets this
// process's standard output and error as descriptors 3 and 4. `status` is set as a shell would set $?.
const char *read_answer(char **command, int *status);
