// Finds the agent that a launcher stands for. What looks like it may be another tool's shim, which runs the launcher
// again. BERTH_STARTED lets the second run see that. It is PID:PROGRAM:PROGRAM..., the programs tried so far, newest
// first, after the newest one's parent.
#include "command.h"
#include "io.h"
#include "launch.h"
#include "path.h"
#include "roles.h"
#include "system.h"
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

static bool matches(const char *pattern, const char *text) { return fnmatch(pattern, text, 0) == 0; }

// The line that names a script's interpreter, and nothing for a compiled program.
static const char *interpreter_of(const char *path) {
  char start[128] = "";
  int fd = open(path, O_RDONLY | O_NONBLOCK);
  bool is_script = fd >= 0 && read(fd, start, sizeof start - 1) > 0 && starts_with(start, "#!");
  if (fd >= 0) close(fd);
  return is_script ? copy(start, strcspn(start, "\n")) : "";
}

static bool may_be_agent(const char *path, const char *tried) {
  return is_program(path) && !*shim_file(path) && !strstr(JOIN(":", tried, ":"), JOIN(":", path, ":"));
}

// NULL if there is none.
static char *find_agent(const Fields *shim, const char *own_path, const char *tried) {
  char *rest = JOIN(variable("PATH")), *script_ahead = NULL;
  const char *name = base_name(own_path), *own_folder = copy(own_path, strlen(own_path) - strlen(name));
  bool is_ahead = strstr(JOIN(":", rest, ":"), JOIN(":", copy(own_folder, strlen(own_folder) - !!*own_folder), ":"));
  for (const char *entry = strsep(&rest, ":"); entry; entry = strsep(&rest, ":")) {
    if (equal(JOIN(entry, "/"), own_folder)) is_ahead = false;
    char *path = JOIN(*entry ? entry : ".", "/", name);
    if (!may_be_agent(path, tried) || (is_ahead && script_ahead)) continue;
    // A shell script that is ahead of the launcher on PATH is taken for the shim that ran it, and is not run twice.
    if (!is_ahead || !matches("*sh *", JOIN(interpreter_of(path), " "))) return path;
    script_ahead = path;
  }
  if (script_ahead) return script_ahead;
  return may_be_agent(field(shim, KEY_program), tried) ? field(shim, KEY_program) : NULL;
}

// True if the program that was started last has become this launcher, or is a script that ran it outside any call.
static bool came_from_shim(const char *name, pid_t parent, const char *tried) {
  const char *newest = copy(tried, strcspn(tried, ":"));
  if (!equal(base_name(newest), name)) return false;
  // With no session, the launcher itself became that program.
  if (getppid() == parent || getpid() == parent) return true;
  return !*variable("BERTH_CALL") && *interpreter_of(newest) && examine(getppid()).parent == parent;
}

// An IDE's wrapper is given the agent's own program first.
static bool starts_with_agent(const char *name, char **words) {
  if (!words[0]) return false;
  if (equal(words[0], "node") || matches("/*/node", words[0]))
    return words[1] && matches(JOIN("/*", name, "*/cli.js"), words[1]);
  bool is_named = matches(JOIN("/*/", name), words[0]) || matches(JOIN("/*/", name, ".exe"), words[0]) ||
                  matches(JOIN("/*/", name, "/versions/*"), words[0]);
  return is_named && may_be_agent(words[0], "");
}

void be_launcher(const Fields *shim, char **given) {
  const char *own_path = given[0], *name = base_name(own_path), *started = variable("BERTH_STARTED");
  const char *tried = strchr(started, ':') ? strchr(started, ':') + 1 : "";
  given[0] = came_from_shim(name, (pid_t)to_number(started), tried) ? find_agent(shim, own_path, tried) : NULL;
  if (given[0]) {
    set_variable("BERTH_STARTED", JOIN(decimal(getppid()), ":", given[0], ":", tried));
    exec_command(given);
  }
  if (starts_with_agent(name, given + 1)) given++;
  else given[0] = find_agent(shim, own_path, "");
  if (!given[0]) {
    print(JOIN("berth: ", name, " is not on PATH. Install it, or remove this launcher: berth setup ",
               field(shim, KEY_agent), " --undo\n"));
    _exit(127);
  }
  set_variable("BERTH_STARTED", JOIN(decimal(getpid()), ":", given[0]));
  launch(shim, given);
}
