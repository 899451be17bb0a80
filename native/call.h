// One call from start to end. The helper stays the command's parent, outside the call's cgroup, so that it outlives a
// command that a cap ends and can say why.
#pragma once
#include <stdbool.h>

typedef struct {
  char **command;
  // A script that was taken out of the arguments, by which the supervisor can still name the call.
  char *hidden_script;
  // The script itself puts the stand-ins back at the front of PATH.
  bool restores_stand_ins;
  // The command is a sandbox, and what the helper does happens outside it.
  bool guards_sandbox;
  // Set for an agent that would wait for a background process to close the call's output. It is the sentence for that
  // case, with <holder> and <file> to fill in.
  const char *held_output;
} CallRequest;

// Exits as the command does. If the call can't be supervised, this process becomes the command.
_Noreturn void run_call(const CallRequest *request);
