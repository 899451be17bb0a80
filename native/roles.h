// What a shim can be. Each takes the fields in the file beside it, and its own path followed by its arguments.
#pragma once
#include "command.h"
#include "fields.h"

// Stands in for an agent's shell or sandbox, and runs its commands as calls.
_Noreturn void be_shell(const Fields *shim, char **given);
// Stands in for an agent, and starts it as a session.
_Noreturn void be_launcher(const Fields *shim, char **given);
// Has the supervisor serve an agent's hook, or else Node.
_Noreturn void be_hook(const Fields *shim, char **given);
// Has the supervisor adjust the arguments of a tool such as docker, and becomes the tool.
_Noreturn void be_filter(const Fields *shim, char **given);
// Lets a program of Berth's act in the place of a tool such as pkill, and becomes the tool if that declines.
_Noreturn void be_deputy(const Fields *shim, char **given);

// Returns what the hook prints.
const char *serve_hook(const Fields *shim, char **words, const char *input, Streams streams);
