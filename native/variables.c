#include "variables.h"
#include <stdlib.h>
#include <string.h>

List arguments;
// How many of the arguments come before `${1}`.
static size_t passed;
// Names and values in turn. The last value of a name counts.
static List own;

bool is_own_name(const char *name) { return starts_with(name, "berth_"); }

static char **argument_named(const char *name) {
  bool is_digit = name[0] >= '1' && name[0] <= '9' && !name[1];
  size_t at = is_digit ? passed + (size_t)(name[0] - '1') : arguments.count;
  return at < arguments.count ? &arguments.items[at] : NULL;
}

void pass_argument(void) {
  if (passed < arguments.count) passed++;
}

void insert_argument(char *word) {
  list_add(&arguments, word);
  for (size_t at = arguments.count - 1; at > passed; at--) arguments.items[at] = arguments.items[at - 1];
  arguments.items[passed++] = word;
}

const char *variable(const char *name) {
  for (size_t at = own.count; at > 0; at -= 2) {
    if (equal(own.items[at - 2], name)) return own.items[at - 1];
  }
  char **argument = argument_named(name);
  if (argument) return *argument;
  const char *value = is_own_name(name) ? NULL : getenv(name);
  return value ? value : "";
}

long long number_variable(const char *name) { return to_number(variable(name)); }

void set_variable(const char *name, const char *value) {
  char **argument = argument_named(name);
  if (argument) {
    *argument = JOIN(value);
  } else if (is_own_name(name)) {
    list_add(&own, JOIN(name));
    list_add(&own, JOIN(value));
  } else {
    setenv(name, value, 1);
  }
}

void assign(const char *assignment) {
  const char *sign = strchr(assignment, '=');
  if (sign) set_variable(copy(assignment, (size_t)(sign - assignment)), sign + 1);
}
