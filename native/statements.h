// Routes, a session's settings and the supervisor's answers are all lists of statements, one on each line.
// native/README.md lists them.
#pragma once
#include <stddef.h>

typedef struct {
  const char *name;
  // It may be given more. The operands end with NULL.
  size_t operands;
  void (*run)(char **operands);
} Action;

// `more` adds actions to those that any text may use. It is NULL, or ends with an entry that has no name.
// A statement that is unknown or incomplete is passed over, so that an older helper can read a newer Berth's texts.
void run_statements(const char *text, const Action *more);
