// What `${NAME}` stands for. A name that starts with berth_ is the helper's own and never reaches the command, the
// names 1 to 9 are its arguments, and any other name is a variable of the environment.
#pragma once
#include "text.h"

// The arguments that the helper was given in the agent's place.
extern List arguments;
// Makes `${1}` the next argument. `arguments` still has them all.
void pass_argument(void);
// Adds an argument ahead of `${1}`.
void insert_argument(char *word);

// An empty string for one that is not set.
const char *variable(const char *name);
long long number_variable(const char *name);
void set_variable(const char *name, const char *value);
// Takes `NAME=VALUE`.
void assign(const char *assignment);
bool is_own_name(const char *name);
