#include "path.h"
#include "text.h"
#include "variables.h"
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_program(const char *path) {
  struct stat found;
  return stat(path, &found) == 0 && S_ISREG(found.st_mode) && access(path, X_OK) == 0;
}

void leave_path(char **operands) {
  if (!getenv("PATH")) return;
  Text kept = {0};
  char *rest = JOIN(variable("PATH"));
  for (const char *entry = strsep(&rest, ":"); entry; entry = strsep(&rest, ":")) {
    if (access(JOIN(entry, "/", operands[0]), F_OK) != 0) text_append(&kept, JOIN(":", entry));
  }
  set_variable("PATH", kept.length > 0 ? kept.bytes + 1 : "");
}

void find_program(char **operands) {
  set_variable(operands[0], operands[1]);
  char *rest = JOIN(variable("PATH"));
  for (const char *entry = strsep(&rest, ":"); entry; entry = strsep(&rest, ":")) {
    const char *path = JOIN(*entry ? entry : ".", "/", operands[1]);
    if (!is_program(path)) continue;
    set_variable(operands[0], path);
    return;
  }
}

void add_stand_in(char **operands) {
  const char *folder = operands[0], *name = operands[1];
  bool is_installed = false;
  char *rest = JOIN(variable("PATH"));
  for (const char *entry = strsep(&rest, ":"); entry && !is_installed; entry = strsep(&rest, ":")) {
    if (equal(entry, folder) || *entry != '/' || fnmatch(variable("berth_slow_folders"), entry, 0) == 0) continue;
    // Every call makes this search, so it looks once in each folder. Other stand-ins, such as an outer session's, are
    // known by their path.
    struct stat found;
    is_installed = !strstr(entry, "/integrations/stand-ins/") && stat(JOIN(entry, "/", name), &found) == 0 &&
                   S_ISREG(found.st_mode) && (found.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
  }
  if (!is_installed || access(JOIN(folder, "/", name), X_OK) != 0) return;
  Text others = {0};
  rest = JOIN(variable("PATH"));
  for (const char *entry = strsep(&rest, ":"); entry; entry = strsep(&rest, ":")) {
    if (equal(entry, folder)) continue;
    text_append(&others, ":");
    text_append(&others, entry);
  }
  set_variable("PATH", JOIN(folder, text_string(&others)));
  set_variable("BERTH_STAND_INS", JOIN(folder, ":", variable("BERTH_STAND_INS")));
}
