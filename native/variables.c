#include "variables.h"
#include <stdlib.h>
#include <string.h>

List arguments;
// Names and values in turn. The last value of a name counts.
static List own;

bool is_own_name(const char *name) { return starts_with(name, "berth_"); }

static char **argument_named(const char *name) {
  bool is_digit = name[0] >= '1' && name[0] <= '9' && !name[1];
  return is_digit && (size_t)(name[0] - '1') < arguments.count ? &arguments.items[name[0] - '1'] : NULL;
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
