#include "fields.h"
#include "io.h"
#include <string.h>

#define KEY_NAME(name) #name,
static const char *const NAMES[] = {KEYS(KEY_NAME)};
static const Fields NO_FIELDS;

// A backslash comes before a backslash, and before the n that stands for a line break.
static char *unescape(char *value) {
  char *to = strchr(value, '\\');
  if (!to) return value;
  for (const char *from = to; *from; from++) {
    bool is_escape = from[0] == '\\' && from[1];
    if (is_escape) from++;
    *to++ = (char)(is_escape && *from == 'n' ? '\n' : *from);
  }
  *to = '\0';
  return value;
}

const Fields *parse_fields(const char *text) {
  if (!starts_with(text, VERSION_LINE)) return &NO_FIELDS;
  Fields *fields = allocate(sizeof *fields);
  for (char *line = JOIN(text + strlen(VERSION_LINE)); *line;) {
    char *sign = strchr(line, '='), *end = strchr(line, '\n');
    if (!sign || !end || end < sign) return &NO_FIELDS;
    *sign = *end = '\0';
    size_t key = 0;
    while (key < KEY_COUNT && (*NAMES[key] != *line || !equal(NAMES[key], line))) key++;
    if (key == KEY_COUNT) return &NO_FIELDS;
    list_add(&fields->values[key], unescape(sign + 1));
    line = end + 1;
  }
  fields->is_valid = true;
  return fields;
}

bool has(const Fields *fields, Key key) { return fields->values[key].count > 0; }

char **all_of(const Fields *fields, Key key) {
  static char *none[] = {NULL};
  return has(fields, key) ? fields->values[key].items : none;
}

char *field(const Fields *fields, Key key) {
  return has(fields, key) ? fields->values[key].items[fields->values[key].count - 1] : "";
}

long long number_field(const Fields *fields, Key key) { return to_number(field(fields, key)); }

char *value_named(const Fields *fields, Key key, const char *name) {
  for (char **entry = all_of(fields, key); *entry; entry++) {
    if (starts_with(*entry, name) && (*entry)[strlen(name)] == '=') return *entry + strlen(name) + 1;
  }
  return NULL;
}

// A variable that differs from what the agent had was given on purpose, by its settings or by whoever starts the call.
static bool is_untouched(const Fields *fields, const char *name) {
  const char *before = value_named(fields, KEY_was, name);
  return before ? equal(before, variable(name)) : !is_set(name);
}

static void apply_each(const Fields *fields, Key key, bool only_untouched) {
  for (char **entry = all_of(fields, key); *entry; entry++) {
    const char *sign = strchr(*entry, '=');
    const char *name = sign ? copy(*entry, (size_t)(sign - *entry)) : *entry;
    if (!only_untouched || is_untouched(fields, name)) set_variable(name, sign ? sign + 1 : NULL);
  }
}

void apply_variables(const Fields *fields) {
  apply_each(fields, KEY_set, false);
  apply_each(fields, KEY_unset, false);
  apply_each(fields, KEY_change, true);
  apply_each(fields, KEY_remove, true);
}

void say_lines(const Fields *fields) {
  for (char **line = all_of(fields, KEY_say); *line; line++) print(JOIN(*line, "\n"));
}

char **arguments_from(const Fields *fields, char **original) {
  if (!has(fields, KEY_arg)) return original;
  const List *words = &fields->values[KEY_arg];
  size_t count = 0;
  while (original[count]) count++;
  for (char **pair = all_of(fields, KEY_keep); *pair; pair++) {
    size_t to = (size_t)to_number(*pair), from = (size_t)to_number(*pair + strcspn(*pair, " "));
    if (to < words->count && from < count) words->items[to] = original[from];
  }
  return words->items;
}
