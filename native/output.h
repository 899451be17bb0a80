// Some agents wait for the end of a call's output, and not for its shell. A background process that keeps that output
// open would hang them. So the command writes to a copier, which can give the agent its end and go on reading.
#pragma once
#include <stdbool.h>
#include <sys/types.h>

enum { OUTPUT_STREAMS = 2 };

typedef struct {
  // Zero if the command writes straight to the agent.
  pid_t pid;
  // The copier turns to the file when this socket is shut, and so also if the helper is killed.
  int control;
  // What the command gets for its standard output and error, or -1 to leave one as it is.
  int streams[OUTPUT_STREAMS];
} Copier;

static const Copier NO_COPIER = {.control = -1, .streams = {-1, -1}};

// Starts a copier if the output goes to pipes or sockets. `file` takes what is written after the call has returned.
Copier start_copier(const char *file);
// For the command's process, before it runs the command.
void write_to_copier(const Copier *copier);
// For the helper, once the command has started.
void close_command_ends(const Copier *copier);
// Returns when the agent has all the output so far. True if some process still holds it after `patience_ms`.
bool finish_output(const Copier *copier, int patience_ms);
