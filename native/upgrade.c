#include "upgrade.h"
#include "command.h"
#include "system.h"
#include "variables.h"
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// The second is how waitpid gives an exit with status 1.
enum { MOST_ATTEMPTS = 3, FAILED_TO_RUN = 1 << 8 };

// NULL unless `relative` leads to a file from the folder that `file` is in.
static char *find_beside(const char *file, const char *relative) {
  const char *slash = strrchr(file, '/');
  char *path = slash ? JOIN(copy(file, (size_t)(slash - file)), "/", relative) : NULL;
  return path && access(path, R_OK) == 0 ? path : NULL;
}

// Returns how the script ended, as waitpid gives it.
static int run_script(char *script, const Record *record, const char *group) {
  pid_t child = fork();
  if (child == 0) {
    unsetenv("NODE_OPTIONS");
    char *node = JOIN(*variable("BERTH_NODE") ? variable("BERTH_NODE") : "node");
    _exit(try_exec((char *[]){node, script, JOIN(record->path), JOIN(group), BYSTANDER_NAME, NULL}));
  }
  int ending = 0;
  return child > 0 && waitpid(child, &ending, 0) == child ? ending : FAILED_TO_RUN;
}

bool explain_for_first_release(const Session *session, const Record *record, const char *group, int status) {
  bool may_be_capped = *variable("berth_cap") || (*group && status == 128 + SIGKILL);
  bool is_unworded = may_be_capped && !*variable("berth_socket") && !*variable("berth_explanation");
  if (!is_unworded && access(JOIN(session->folder, "/notices"), F_OK) != 0) return false;
  char *script = find_beside(variable("BERTH_SHELL"), "../dist/explain.cjs");
  if (!script) script = find_beside(own_path(), "../../explain.cjs");
  // The first release's supervisor is stopping the call. It spares the script by its arguments, so it may signal one
  // that it saw between fork and exec.
  for (int attempt = 0; script && attempt < MOST_ATTEMPTS; attempt++) {
    int ending = run_script(script, record, group);
    if (!WIFSIGNALED(ending)) return ending == 0;
  }
  return false;
}
