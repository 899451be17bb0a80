#include "statements.h"
#include "io.h"
#include "path.h"
#include "variables.h"
#include "words.h"
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *name;
  size_t operands;
  bool (*holds)(char **operands);
} Condition;

static bool matches(char **operands) { return fnmatch(operands[1], operands[0], 0) == 0; }
static bool differs(char **operands) { return !matches(operands); }
static bool is_unset(char **operands) { return !getenv(operands[0]); }
static bool is_less(char **operands) { return to_number(operands[0]) < to_number(operands[1]); }

static bool has_argument(char **operands) {
  for (size_t at = 0; at < arguments.count; at++) {
    if (equal(arguments.items[at], operands[0])) return true;
  }
  return false;
}

// Whether an argument that follows FLAG names a folder that holds PATH.
static bool names_folder_of(char **operands) {
  for (size_t at = 1; at < arguments.count; at++) {
    const char *folder = arguments.items[at];
    if (!*folder || !equal(arguments.items[at - 1], operands[0])) continue;
    if (starts_with(JOIN(operands[1], "/"), JOIN(folder, folder[strlen(folder) - 1] == '/' ? "" : "/"))) return true;
  }
  return false;
}

static const Condition CONDITIONS[] = {
    {"if", 2, matches},
    {"unless", 2, differs},
    {"if-unset", 1, is_unset},
    {"if-less", 2, is_less},
    {"if-argument", 1, has_argument},
    {"if-folder-after", 2, names_folder_of},
    {0},
};

static void export_variable(char **operands) { assign(operands[0]); }
static void unset_variable(char **operands) { unsetenv(operands[0]); }
static void say(char **operands) { print(JOIN(operands[0], "\n")); }

static void choose_first(char **operands) {
  char **value = operands + 1;
  while (value[1] && !**value) value++;
  set_variable(operands[0], *value);
}

static void read_counter(char **operands) {
  const char *found = line_after(read_file(operands[1]), operands[2] ? JOIN(operands[2], " ") : "");
  set_variable(operands[0], decimal(found ? to_number(found) : 0));
}

static void write_size(char **operands) {
  const long long mebibytes = (to_number(operands[1]) / 524288 + 1) / 2;
  const long long tenths = (mebibytes * 10 + 512) / 1024;
  if (mebibytes < 1024) set_variable(operands[0], JOIN(decimal(mebibytes), " MiB"));
  else set_variable(operands[0], JOIN(decimal(tenths / 10), ".", decimal(tenths % 10), " GiB"));
}

static const Action COMMON_ACTIONS[] = {
    {"export", 1, export_variable},
    {"unset", 1, unset_variable},
    {"say", 1, say},
    {"first", 2, choose_first},
    {"counter", 2, read_counter},
    {"size", 2, write_size},
    {"stand-in", 2, add_stand_in},
    {0},
};

static const Condition *find_condition(const char *name) {
  const Condition *condition = CONDITIONS;
  while (condition->name && !equal(condition->name, name)) condition++;
  return condition->name ? condition : NULL;
}

static void run_action(char **words, size_t count, const Action *actions) {
  for (const Action *action = actions; action && action->name; action++) {
    if (equal(action->name, words[0]) && count > action->operands) action->run(words + 1);
  }
}

static void run_statement(char **words, size_t count, const Action *more) {
  while (count > 0) {
    const Condition *condition = find_condition(words[0]);
    if (!condition) break;
    if (count <= condition->operands || !condition->holds(words + 1)) return;
    words += condition->operands + 1;
    count -= condition->operands + 1;
  }
  if (count == 0) return;
  for (size_t at = 0; at < count && is_own_name(words[at]); at++) assign(words[at]);
  run_action(words, count, COMMON_ACTIONS);
  run_action(words, count, more);
}

void run_statements(const char *text, const Action *more) {
  List words = {0};
  for (; *text && read_line(&text, &words); words.count = 0) run_statement(words.items, words.count, more);
}
