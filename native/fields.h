// All that the helper reads from Berth is one format: a version line, then lines of KEY=VALUE.
// docs/internals/helper.md has the keys.
#pragma once
#include "text.h"

#define VERSION_LINE "version=2\n"

// src/system/helper-fields.ts has the same list, and a test compares the two.
// clang-format off
#define KEYS(X) \
  X(role) X(root) X(command) X(agent) X(options) X(program) X(program_variable) X(other_variable) X(mark) X(outermost) \
  X(leaves_path) X(variable_prefix) X(writable_flag) X(agent_variable) X(conversation_variable) X(head_end) X(find) \
  X(replace) X(hide) X(hidden_script) X(held_output) X(call_variable) X(needs_command) \
  X(socket) X(socket_is_exposed) X(tag) X(agent_pid) X(agent_start) X(group) X(memory) X(tasks) X(tree_tasks) \
  X(least_left) X(wording) X(quiet) X(patience) X(source) X(stamp) X(scope_signals) X(stand_in) X(slow_folders) \
  X(start_up) X(keeps_zdotdir) X(port) X(port_name) X(port_pattern) X(pane_variable) \
  X(set) X(unset) X(was) X(change) X(remove) X(path_was) X(path_now) X(path_variable) \
  X(say) X(wait) X(doing) X(pause) X(paused) X(note) X(explanation) X(output) X(run) X(arg) X(keep) X(exit) X(session) \
  X(joined) X(ping) X(job)
// clang-format on

#define KEY_CONSTANT(name) KEY_##name,
typedef enum { KEYS(KEY_CONSTANT) KEY_COUNT } Key;

typedef struct {
  // False for a text of another version, one that was cut short, and one with an unknown key. It then has no values.
  bool is_valid;
  List values[KEY_COUNT];
} Fields;

// The result is never NULL.
const Fields *parse_fields(const char *text);
// Every value of a key, in order and ending with NULL.
char **all_of(const Fields *fields, Key key);
// The last value, or an empty string.
char *field(const Fields *fields, Key key);
long long number_field(const Fields *fields, Key key);
bool has(const Fields *fields, Key key);
// Among values of the form NAME=VALUE, the value for this name, or NULL.
char *value_named(const Fields *fields, Key key, const char *name);

// Changes this process's variables as `set`, `unset`, `change` and `remove` say.
void apply_variables(const Fields *fields);
// Prints each `say` as a line on standard error.
void say_lines(const Fields *fields);
// The words in `arg`. JSON can't carry bytes that are not UTF-8, so `keep` names the words to take from `original`.
char **arguments_from(const Fields *fields, char **original);
