#include "path.h"
#include "io.h"
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_program(const char *path) {
  struct stat found;
  return stat(path, &found) == 0 && S_ISREG(found.st_mode) && access(path, X_OK) == 0;
}

const char *shim_file(const char *path) {
  const char *file = JOIN(path, ".berth");
  if (access(file, F_OK) == 0) return file;
  const char *real = realpath(path, NULL);
  return real && access(JOIN(real, ".berth"), F_OK) == 0 ? JOIN(real, ".berth") : "";
}

static char **path_entries(void) {
  List entries = {0};
  char *rest = JOIN(variable("PATH"));
  for (char *entry = strsep(&rest, ":"); entry; entry = strsep(&rest, ":")) list_add(&entries, entry);
  return entries.items;
}

char *program_behind(const char *shim) {
  for (char **entry = path_entries(); *entry; entry++) {
    char *path = JOIN(**entry ? *entry : ".", "/", base_name(shim));
    bool is_berths = strstr(path, "/integrations/") || strstr(path, "/.local/share/berth/") || equal(path, shim);
    if (!is_berths && is_program(path)) return path;
  }
  return JOIN("/bin/", base_name(shim));
}

void leave_path(const char *name) {
  if (!is_set("PATH")) return;
  Text kept = {0};
  for (char **entry = path_entries(); *entry; entry++) {
    if (access(JOIN(*entry, "/", name, ".berth"), F_OK) != 0) text_append(&kept, JOIN(":", *entry));
  }
  set_variable("PATH", kept.length > 0 ? kept.bytes + 1 : "");
}

void change_path(const Fields *fields) {
  const char *before = JOIN(":", field(fields, KEY_path_was), ":"),
             *after = JOIN(":", field(fields, KEY_path_now), ":");
  for (char **name = all_of(fields, KEY_path_variable); *name; name++) {
    const char *value = JOIN(":", variable(*name), ":"), *found = strstr(value, before);
    if (!*variable(*name) || (strstr(value, after) && !equal(value, before))) continue;
    const char *changed =
        found ? JOIN(copy(value, (size_t)(found - value)), after, found + strlen(before)) : JOIN(value, after + 1);
    set_variable(*name, copy(changed + 1, strlen(changed) - 2));
  }
}

// Every call makes this search, so it looks once in each folder. Other stand-ins, such as an outer session's, are
// known by their path.
static bool is_installed(char **folders, const char *name) {
  struct stat found;
  for (; *folders; folders++) {
    if (stat(JOIN(*folders, "/", name), &found) == 0 && S_ISREG(found.st_mode) && (found.st_mode & 0111)) return true;
  }
  return false;
}

void add_stand_ins(const Fields *settings) {
  if (!has(settings, KEY_stand_in)) return;
  char **entries = path_entries();
  List searched = {0};
  for (char **entry = entries; *entry; entry++) {
    bool is_slow = fnmatch(field(settings, KEY_slow_folders), *entry, 0) == 0;
    if (**entry == '/' && !is_slow && !strstr(*entry, "/integrations/stand-ins/")) list_add(&searched, *entry);
  }
  const char *front = "";
  for (char **folder = all_of(settings, KEY_stand_in); *folder && searched.items; folder++) {
    const char *name = base_name(*folder);
    if (is_installed(searched.items, name) && access(JOIN(*folder, "/", name), X_OK) == 0)
      front = JOIN(*folder, ":", front);
  }
  set_variable("BERTH_STAND_INS", *front ? front : NULL);
  if (!*front) return;
  Text path = {0};
  const char *fenced = JOIN(":", front);
  text_append(&path, front);
  for (char **entry = entries; *entry; entry++) {
    if (!strstr(fenced, JOIN(":", *entry, ":"))) text_append(&path, JOIN(*entry, ":"));
  }
  set_variable("PATH", copy(path.bytes, path.length - 1));
}

void redirect_start_up(const Fields *settings, char **command) {
  // If BERTH_START_UP is set, an outer call's shell did not read the file, and the variable still leads to it.
  if (!has(settings, KEY_start_up) || !is_set("BERTH_STAND_INS") || is_set("BERTH_START_UP")) return;
  // A bash that is given a command reads no file unless BASH_ENV is set or it is a login shell. A zsh always does.
  bool bash_reads = *variable("BASH_ENV");
  for (char **word = command + 1; *word; word++) {
    if (equal(*word, "-l") || equal(*word, "-lc") || equal(*word, "--login")) bash_reads = true;
  }
  bool is_bash = equal(base_name(command[0]), "bash") && bash_reads;
  if (!is_bash && (!equal(base_name(command[0]), "zsh") || has(settings, KEY_keeps_zdotdir))) return;
  const char *name = is_bash ? "BASH_ENV" : "ZDOTDIR";
  set_variable(JOIN("BERTH_OWN_", name), is_set(name) ? variable(name) : NULL);
  set_variable("BERTH_START_UP", field(settings, KEY_start_up));
  // bash expands this value, which would mangle a path that has a dollar sign in it.
  set_variable(name, is_bash ? "$BERTH_START_UP/start-up.sh" : field(settings, KEY_start_up));
}
